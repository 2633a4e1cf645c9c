package dev.thaw.storage.table.generic.parquet;

import dev.thaw.storage.failure.UnreadableColumnException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericDataUtil;
import org.apache.iceberg.parquet.ParquetValueReader;
import org.apache.iceberg.parquet.ParquetValueReaders;
import org.apache.iceberg.parquet.ParquetVariantVisitor;
import org.apache.iceberg.parquet.VariantReaderBuilder;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/**
 * Builds the tree of readers that makes a table's rows from one file's columns. It walks the
 * table's type and the file's together, and takes lists and maps in every form that the backward
 * compatibility rules of Parquet's LogicalTypes.md describe.
 */
final class RowAssembly {
  /** A field of the file, with the levels at which it has a value and at which it repeats. */
  private record Node(Type type, List<String> path, int definition, int repetition) {
    Node child(Type child) {
      return new Node(
          child,
          Stream.concat(path.stream(), Stream.of(child.getName())).toList(),
          definition + (child.isRepetition(Type.Repetition.REQUIRED) ? 0 : 1),
          repetition + (child.isRepetition(Type.Repetition.REPEATED) ? 1 : 0));
    }

    List<Node> children() {
      return type.isPrimitive()
          ? List.of()
          : type.asGroupType().getFields().stream().map(this::child).toList();
    }

    Stream<ColumnDescriptor> leaves() {
      return type.isPrimitive()
          ? Stream.of(
              new ColumnDescriptor(
                  path.toArray(String[]::new), type.asPrimitiveType(), repetition, definition))
          : children().stream().flatMap(Node::leaves);
    }

    boolean isRepeated() {
      return type.isRepetition(Type.Repetition.REPEATED);
    }
  }

  private final MessageType file;
  private final FieldMatcher matcher;
  private final Schema projection;
  private final Map<Integer, ?> constants;
  private final Set<Integer> rawText;
  private final List<ColumnDescriptor> columns = new ArrayList<>();
  private final RowReader rows;

  RowAssembly(
      MessageType file, FieldMatcher matcher, RowRequest request, Map<Integer, ?> constants) {
    this.file = file;
    this.matcher = matcher;
    this.projection = request.projection();
    this.rawText = request.rawText();
    this.constants = constants;
    matcher.requireKnownNames(file, List.of(), null);
    this.rows =
        new RowReader(
            projection.asStruct(), members(projection.asStruct(), new Node(file, List.of(), 0, 0)));
  }

  RowReader rows() {
    return rows;
  }

  /** Returns the columns whose pages {@link #rows} needs. */
  List<ColumnDescriptor> columns() {
    return columns;
  }

  private ParquetValueReader<?> struct(Types.StructType struct, Node node) {
    int columnsBefore = columns.size();
    List<ParquetValueReader<?>> readers = members(struct, node);
    // Only the levels of some column say where a struct is null, or how often it repeats.
    if (columns.size() == columnsBefore && node.definition > 0) {
      ColumnDescriptor any = node.leaves().findFirst().orElseThrow(() -> malformed("struct"));
      columns.add(any);
      readers.add(new ValueReaders.LevelsOnly(any, node.repetition));
    }
    return new ValueReaders.NestedStruct(struct, readers);
  }

  private List<ParquetValueReader<?>> members(Types.StructType struct, Node node) {
    Map<Integer, Type> stored =
        matcher.find(
            node.type.asGroupType(), struct.fields().stream().map(NestedField::fieldId).toList());
    List<ParquetValueReader<?>> readers = new ArrayList<>();
    for (NestedField field : struct.fields()) {
      Type found = stored.get(field.fieldId());
      try {
        readers.add(member(field, found == null ? null : node.child(found)));
      } catch (RuntimeException e) {
        throw UnreadableColumnException.of(projection.findColumnName(field.fieldId()), e);
      }
    }
    return readers;
  }

  private ParquetValueReader<?> member(NestedField field, @Nullable Node node) {
    int id = field.fieldId();
    if (constants.containsKey(id) && id != MetadataColumns.ROW_ID.fieldId()) {
      return ParquetValueReaders.constant(constants.get(id));
    }
    ParquetValueReader<?> reader =
        ParquetValueReaders.replaceWithMetadataReader(
            id, node == null ? null : field(field, node), constants, 0);
    if (reader != null) {
      return reader;
    }
    if (field.isRequired() && field.initialDefault() == null) {
      throw new IllegalArgumentException("the table requires it, and the file lacks it");
    }
    return ParquetValueReaders.constant(
        GenericDataUtil.internalToGeneric(field.type(), field.initialDefault()));
  }

  /** A repeated field with no annotation around it is a list of itself. */
  private ParquetValueReader<?> field(NestedField field, Node node) {
    return node.isRepeated()
        ? list(node, value(element(field), node))
        : ParquetValueReaders.option(node.type, node.definition - 1, value(field, node));
  }

  /** Reads one value of a field that is known to have one. */
  private ParquetValueReader<?> value(NestedField field, Node node) {
    LogicalTypeAnnotation annotation = node.type.getLogicalTypeAnnotation();
    if (node.type.isPrimitive()) {
      ColumnDescriptor column = node.leaves().findFirst().orElseThrow();
      columns.add(column);
      return new ValueReaders.ConvertedLeaf(
          projection.findColumnName(field.fieldId()),
          column,
          ValueConversions.of(
              column.getPrimitiveType(), field.type(), rawText.contains(field.fieldId())));
    }
    if (annotation instanceof LogicalTypeAnnotation.ListLogicalTypeAnnotation) {
      Node repeated = repeatedChild(node, "list");
      return list(
          repeated,
          isElement(repeated, node)
              ? value(element(field), repeated)
              : field(element(field), repeated.children().get(0)));
    }
    if (annotation instanceof LogicalTypeAnnotation.MapLogicalTypeAnnotation
        || annotation instanceof LogicalTypeAnnotation.MapKeyValueTypeAnnotation) {
      return map(field, repeatedChild(node, "map"));
    }
    if (field.type().isVariantType()) {
      node.leaves().forEach(columns::add);
      return ParquetVariantVisitor.visit(
          node.type.asGroupType(), new VariantReaderBuilder(file, node.path));
    }
    if (!field.type().isStructType()) {
      throw ValueConversions.mismatch("a struct", field.type());
    }
    matcher.requireKnownNames(node.type.asGroupType(), node.path, field);
    return struct(field.type().asStructType(), node);
  }

  /** Whether the list has the old form, without a level between itself and its elements. */
  private static boolean isElement(Node repeated, Node list) {
    List<Node> fields = repeated.children();
    String name = repeated.type.getName();
    return fields.size() != 1
        || fields.get(0).isRepeated()
        || name.equals("array")
        || name.equals(list.type.getName() + "_tuple");
  }

  private ParquetValueReader<?> map(NestedField field, Node entry) {
    List<Node> keyAndValue = entry.children();
    if (keyAndValue.isEmpty() || keyAndValue.size() > 2) {
      throw malformed("map");
    }
    // A map without values is also a set, which PyArrow gives as a list.
    if (keyAndValue.size() == 1 && field.type().isListType()) {
      return list(entry, field(element(field), keyAndValue.get(0)));
    }
    if (!field.type().isMapType()) {
      throw ValueConversions.mismatch("a map", field.type());
    }
    List<NestedField> wanted = field.type().asMapType().fields();
    return new ValueReaders.KeyedMap<>(
        entry.definition - 1,
        entry.repetition - 1,
        field(wanted.get(0), keyAndValue.get(0)),
        keyAndValue.size() == 1
            ? ParquetValueReaders.nulls()
            : field(wanted.get(1), keyAndValue.get(1)));
  }

  private static ParquetValueReader<?> list(Node repeated, ParquetValueReader<?> elements) {
    return new ParquetValueReaders.ListReader<>(
        repeated.definition - 1, repeated.repetition - 1, elements);
  }

  private static NestedField element(NestedField list) {
    if (!list.type().isListType()) {
      throw ValueConversions.mismatch("a list", list.type());
    }
    return list.type().asListType().fields().get(0);
  }

  private static Node repeatedChild(Node node, String kind) {
    List<Node> children = node.children();
    if (children.size() != 1 || !children.get(0).isRepeated()) {
      throw malformed(kind);
    }
    return children.get(0);
  }

  private static IllegalArgumentException malformed(String kind) {
    return new IllegalArgumentException("the file's schema for it is not a valid " + kind);
  }
}
