package dev.thaw.storage.sql.extract;

import static java.util.stream.Collectors.toMap;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.BOOLEAN;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Binder;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.ListLogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Type.Repetition;
import org.apache.parquet.schema.Types;
import org.jspecify.annotations.Nullable;

/**
 * The columns of one file's extract, and where each comes from: first the leaves that are copied
 * from the file, then the constants, and last {@link ExtractGroup#IS_LIVE}.
 *
 * <p>It accepts only what an engine surely reads as the generic reader does. Anything else is a
 * {@link NotExtractableException}, even a file that the generic reader will refuse.
 */
final class ExtractColumns {
  /** A partition's value or a column's default, in Iceberg's internal form. */
  record Constant(NestedField field, Object value) {}

  private final MessageType file;
  private final Schema projection;
  private final @Nullable NameMapping mapping;
  private final Map<Integer, @Nullable Object> partition = new HashMap<>();
  private final List<ColumnDescriptor> storedLeaves = new ArrayList<>();
  private final Map<Integer, Type> storedColumns = new HashMap<>();
  private final List<Constant> constants = new ArrayList<>();
  private final MessageType schema;

  ExtractColumns(
      MessageType file, Schema projection, FileScanTask task, @Nullable NameMapping mapping) {
    this.file = file;
    this.projection = projection;
    this.mapping = mapping;
    List<PartitionField> partitioning = task.spec().fields();
    for (int i = 0; i < partitioning.size(); i++) {
      if (partitioning.get(i).transform().isIdentity()) {
        partition.put(partitioning.get(i).sourceId(), task.partition().get(i, Object.class));
      }
    }
    List<Type> columns = new ArrayList<>();
    for (NestedField field : projection.columns()) {
      Type stored = partition.containsKey(field.fieldId()) ? null : find(file, field);
      if (stored != null) {
        storedColumns.put(field.fieldId(), stored);
        columns.add(copy(field, stored, ExtractGroup.columnName(field.fieldId()), List.of()));
      } else {
        constant(field).ifPresent(value -> constants.add(new Constant(field, value)));
      }
    }
    constants.forEach(constant -> columns.add(LeafTypes.ofConstant(constant.field())));
    columns.add(Types.required(BOOLEAN).named(ExtractGroup.IS_LIVE));
    this.schema = new MessageType("extract", columns);
  }

  MessageType schema() {
    return schema;
  }

  /** Returns the table's columns that the extract has. */
  Set<Integer> ids() {
    Set<Integer> ids = new HashSet<>(storedColumns.keySet());
    constants.forEach(constant -> ids.add(constant.field().fieldId()));
    return ids;
  }

  /** Returns the leaves to copy, as the data file names them. */
  List<ColumnDescriptor> storedLeaves() {
    return storedLeaves;
  }

  List<Constant> constants() {
    return constants;
  }

  /** Returns a row group's chunk of each of {@link #storedLeaves}. */
  List<ColumnChunkMetaData> storedChunks(BlockMetaData group) {
    Map<List<String>, ColumnChunkMetaData> byPath =
        group.getColumns().stream()
            .collect(toMap(chunk -> List.of(chunk.getPath().toArray()), chunk -> chunk));
    List<ColumnChunkMetaData> chunks = new ArrayList<>();
    for (ColumnDescriptor leaf : storedLeaves) {
      ColumnChunkMetaData chunk = byPath.get(List.of(leaf.getPath()));
      if (chunk == null
          || (leaf.getMaxRepetitionLevel() == 0 && chunk.getValueCount() != group.getRowCount())) {
        throw new NotExtractableException(leaf + " lacks rows");
      }
      chunks.add(chunk);
    }
    return chunks;
  }

  /** Returns the file's schema with the table's ids, if its statistics can judge the filter. */
  Optional<MessageType> schemaForStatistics(Expression filter) {
    List<Type> fields = new ArrayList<>(file.getFields());
    for (int id : Binder.boundReferences(projection.asStruct(), List.of(filter), true)) {
      Type stored = storedColumns.get(id);
      if (stored == null || !LeafTypes.hasTablesUnit(stored.asPrimitiveType())) {
        return Optional.empty();
      }
      fields.set(file.getFieldIndex(stored.getName()), stored.withId(id));
    }
    return Optional.of(new MessageType(file.getName(), fields));
  }

  /** Returns the value of a field that is not read from the file, or nothing for null. */
  private Optional<Object> constant(NestedField field) {
    if (partition.containsKey(field.fieldId())) {
      return Optional.ofNullable(partition.get(field.fieldId()));
    }
    if (field.isRequired() && field.initialDefault() == null) {
      throw refusal(field, "is required and missing");
    }
    return Optional.ofNullable(field.initialDefault());
  }

  private @Nullable Type find(GroupType group, NestedField field) {
    List<Type> found = group.getFields().stream().filter(each -> holds(each, field)).toList();
    if (found.size() > 1) {
      throw refusal(field, "matches several of the file's columns");
    }
    return found.isEmpty() ? null : found.get(0);
  }

  private boolean holds(Type stored, NestedField field) {
    if (stored.getId() != null) {
      return stored.getId().intValue() == field.fieldId();
    }
    if (mapping == null) {
      throw new NotExtractableException("it has no field ids, and the table has no name mapping");
    }
    MappedField mapped = mapping.find(field.fieldId());
    return mapped != null && mapped.names().contains(stored.getName());
  }

  /** Returns the extract's type for a stored field. It keeps the levels, which the pages hold. */
  private Type copy(NestedField field, Type stored, String name, List<String> parent) {
    List<String> path = append(parent, stored.getName());
    if (stored.isRepetition(Repetition.REPEATED)) {
      throw refusal(field, "is a list of an old form");
    }
    if (stored.isPrimitive()) {
      storedLeaves.add(file.getColumnDescription(path.toArray(String[]::new)));
      return LeafTypes.ofStored(stored.asPrimitiveType(), field.type(), name)
          .orElseThrow(() -> refusal(field, "needs its values converted"));
    }
    LogicalTypeAnnotation annotation = stored.getLogicalTypeAnnotation();
    if (field.type().isStructType() && annotation == null) {
      return new GroupType(stored.getRepetition(), name, members(field, stored, path));
    }
    if (field.type().isListType() && annotation instanceof ListLogicalTypeAnnotation) {
      return Types.list(stored.getRepetition()).element(element(field, stored, path)).named(name);
    }
    // An engine keeps a map's repeated keys, and has its own spelling of a variant as JSON.
    throw refusal(field, "is a map or a variant, or is stored as another type");
  }

  private List<Type> members(NestedField struct, Type stored, List<String> path) {
    List<Type> members = new ArrayList<>();
    Set<String> names = new HashSet<>(Set.of(""));
    for (NestedField field : struct.type().asStructType().fields()) {
      if (!names.add(field.name().toLowerCase(Locale.ROOT))) {
        throw refusal(field, "has a name that an engine cannot tell from another");
      }
      Type found =
          partition.containsKey(field.fieldId()) ? null : find(stored.asGroupType(), field);
      if (found != null) {
        members.add(copy(field, found, field.name(), path));
      } else if (constant(field).isPresent()) {
        throw refusal(field, "is a constant inside a struct");
      }
    }
    if (members.isEmpty()) {
      throw refusal(struct, "has none of its fields in the file");
    }
    return members;
  }

  private Type element(NestedField list, Type stored, List<String> path) {
    List<Type> children = stored.asGroupType().getFields();
    if (children.size() == 1
        && children.get(0) instanceof GroupType repeated
        && repeated.isRepetition(Repetition.REPEATED)
        && repeated.getFieldCount() == 1
        && !repeated.getName().equals("array")
        && !repeated.getName().endsWith("_tuple")) {
      NestedField element = list.type().asListType().fields().get(0);
      return copy(element, repeated.getType(0), "element", append(path, repeated.getName()));
    }
    throw refusal(list, "is a list of an old form");
  }

  private NotExtractableException refusal(NestedField field, String reason) {
    return new NotExtractableException(
        "column " + projection.findColumnName(field.fieldId()) + " " + reason);
  }

  private static List<String> append(List<String> path, String name) {
    return Stream.concat(path.stream(), Stream.of(name)).toList();
  }
}
