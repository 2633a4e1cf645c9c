package dev.thaw.storage.table.generic;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.failure.UnreadableFileException;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.generic.parquet.FieldMatcher;
import dev.thaw.storage.table.generic.parquet.ParquetRows;
import dev.thaw.storage.table.generic.parquet.RowRequest;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.SchemaFields;
import dev.thaw.storage.table.parquet.CheckedInputFile;
import dev.thaw.storage.table.parquet.ForeignIds;
import java.io.IOException;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.BaseDeleteLoader;
import org.apache.iceberg.data.DeleteFilter;
import org.apache.iceberg.data.DeleteLoader;
import org.apache.iceberg.data.IdentityPartitionConverters;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.DeleteCounter;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.formats.FormatModelRegistry;
import org.apache.iceberg.formats.ReadBuilder;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DeleteSchemaUtil;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ContentFileUtil;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Reads any data file of a table as Iceberg's generic rows, in file order, with delete files
 * applied. It serves queries, and whatever the tuned reader cannot. Reads block, and threads can
 * share a reader. A read gives every row or fails, naming the file and, for Parquet, the column.
 */
public final class GenericReader {
  private final FileIO io;
  private final Schema schema;
  private final Collection<Schema> schemas;
  private final Map<Integer, PartitionSpec> specs;
  private final @Nullable NameMapping nameMapping;
  private final ForeignIds foreignIds;

  public GenericReader(Table table) {
    this(table, table.io());
  }

  public GenericReader(Table table, FileIO io) {
    this(table, io, table.schema());
  }

  /** {@code schema} is the table's as of the snapshot whose files are to be read. */
  public GenericReader(Table table, FileIO io, Schema schema) {
    this.io = io;
    this.schema = schema;
    this.schemas = new TreeMap<>(table.schemas()).descendingMap().values();
    this.specs = table.specs();
    String mapping = table.properties().get(TableProperties.DEFAULT_NAME_MAPPING);
    this.nameMapping = mapping == null ? null : NameMappingParser.fromJson(mapping);
    this.foreignIds = new ForeignIds(table.schemas(), nameMapping);
  }

  public FileIO io() {
    return io;
  }

  Schema schema() {
    return schema;
  }

  public ForeignIds foreignIds() {
    return foreignIds;
  }

  public void read(IndexedFile file, Schema projection, Consumer<Record> sink) {
    read(file, 0, file.file().fileSizeInBytes(), projection, sink);
  }

  /** Reads the split at {@code start}. Rows may have more fields after the projection's. */
  public void read(
      IndexedFile file, long start, long length, Schema projection, Consumer<Record> sink) {
    read(file, start, length, projection, Set.of(), sink);
  }

  /** Reads a split. The string fields {@code rawText} give a ByteBuffer if they are not UTF-8. */
  public void read(
      IndexedFile file,
      long start,
      long length,
      Schema projection,
      Set<Integer> rawText,
      Consumer<Record> sink) {
    read(file, new RowRequest(start, length, projection, Expressions.alwaysTrue(), rawText), sink);
  }

  /** Reads a whole file. Rows that the filter excludes may be left out. */
  public void read(IndexedFile file, Schema projection, Expression filter, Consumer<Record> sink) {
    read(file, RowRequest.ofWhole(file.file(), projection, filter), sink);
  }

  private void read(IndexedFile file, RowRequest request, Consumer<Record> sink) {
    try (CloseableIterable<Record> rows = open(file, request)) {
      rows.forEach(sink);
    } catch (IOException e) {
      throw new UnreadableFileException(file.location(), e);
    }
  }

  /**
   * Returns the rows in a range of the file that position deletes remove, from the range's start.
   */
  public RoaringBitmap deletedRows(IndexedFile file, Range rows) {
    RoaringBitmap deleted = new RoaringBitmap();
    PositionDeleteIndex positions =
        file.deletes().isEmpty() ? null : new Deletes(file, new Schema()).deletedRowPositions();
    if (positions != null) {
      positions.forEach(
          row -> {
            if (rows.contains(row)) {
              deleted.add(Math.toIntExact(row - rows.from()));
            }
          });
      deleted.runOptimize();
    }
    return deleted;
  }

  /** Returns the locations of the data files from which a file of position deletes removes rows. */
  public Set<String> dataFilesOf(DeleteFile positions) {
    String only = ContentFileUtil.referencedDataFileLocation(positions);
    if (only != null) {
      return Set.of(only);
    }
    Set<String> locations = new HashSet<>();
    try (CloseableIterable<Record> rows = deleteRows(positions, DeleteSchemaUtil.pathPosSchema())) {
      rows.forEach(row -> locations.add(row.get(0).toString()));
    } catch (IOException e) {
      throw new UnreadableFileException(positions.location(), e);
    }
    return locations;
  }

  /** Throws unless the file has these fields of {@code owner}. A read would give nulls for them. */
  public void requireColumns(DataFile file, Schema owner, Set<Integer> ids) {
    Predicate<Types.NestedField> isWanted =
        field ->
            !Collections.disjoint(ids, TypeUtil.indexById(Types.StructType.of(field)).keySet());
    Schema required =
        SchemaFields.map(
            new Schema(owner.columns().stream().filter(isWanted).toList()),
            field -> isWanted.test(field) ? field.asRequired() : field);
    // Each format's reader refuses a file that lacks a required field, even for a split of no rows.
    read(IndexedFile.of(file), 0, 0, required, row -> {});
  }

  /** Reads top-level columns in the given order, in Iceberg's internal form: times are numbers. */
  void readColumns(IndexedFile file, List<Integer> fieldIds, Consumer<StructLike> sink) {
    Schema projection = new Schema(fieldIds.stream().map(schema::findField).toList());
    InternalRecordWrapper internal = new InternalRecordWrapper(projection.asStruct());
    read(file, projection, row -> sink.accept(internal.wrap(row)));
  }

  /** Returns rows that can be iterated only once. */
  CloseableIterable<Record> open(IndexedFile file, RowRequest wanted) {
    DeleteFilter<Record> deletes = new Deletes(file, wanted.projection());
    RowRequest request = wanted.withProjection(deletes.requiredSchema());
    DataFile data = file.file();
    return deletes.filter(checkedRows(data, () -> io.newInputFile(data), request, constants(data)));
  }

  private CloseableIterable<Record> deleteRows(DeleteFile file, Schema projection) {
    RowRequest all = RowRequest.ofWhole(file, projection, Expressions.alwaysTrue());
    return checkedRows(file, () -> io.newInputFile(file.location()), all, Map.of());
  }

  private CheckedFileRows checkedRows(
      ContentFile<?> file,
      Supplier<InputFile> stored,
      RowRequest request,
      Map<Integer, Object> constants) {
    boolean whole =
        request.start() == 0
            && request.length() == file.fileSizeInBytes()
            && request.filter().op() == Expression.Operation.TRUE;
    return new CheckedFileRows(file, whole, () -> rows(file, stored.get(), request, constants));
  }

  private CloseableIterable<Record> rows(
      ContentFile<?> file, InputFile stored, RowRequest request, Map<Integer, Object> constants) {
    if (file.format() == FileFormat.PARQUET) {
      CheckedInputFile input = new CheckedInputFile(stored, file.recordCount(), foreignIds);
      FieldMatcher matcher = new FieldMatcher(nameMapping, schemas);
      ParquetRows rows = new ParquetRows(input, matcher, request, constants);
      return CloseableIterable.combine(() -> rows, rows);
    }
    ReadBuilder<Record, ?> reader =
        FormatModelRegistry.readBuilder(file.format(), Record.class, stored);
    reader
        .project(request.projection())
        .split(request.start(), request.length())
        .filter(request.filter())
        .idToConstant(constants);
    if (nameMapping != null) {
      reader.withNameMapping(nameMapping);
    }
    return reader.build();
  }

  /** A file need not have its partition columns, and has row ids only after a rewrite. */
  private Map<Integer, Object> constants(DataFile file) {
    Map<Integer, Object> constants = new HashMap<>();
    PartitionSpec spec = requireNonNull(specs.get(file.specId()));
    for (int i = 0; i < spec.fields().size(); i++) {
      PartitionField field = spec.fields().get(i);
      if (field.transform().isIdentity()) {
        Type type = spec.partitionType().fields().get(i).type();
        Object value = file.partition().get(i, Object.class);
        constants.put(field.sourceId(), IdentityPartitionConverters.convertConstant(type, value));
      }
    }
    if (file.firstRowId() != null) {
      constants.put(MetadataColumns.ROW_ID.fieldId(), file.firstRowId());
    }
    return constants;
  }

  /** Also finds a field that has been dropped, which an equality delete or a form may name. */
  Types.@Nullable NestedField field(int id) {
    return schemas.stream()
        .map(version -> version.findField(id))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  private final class Deletes extends DeleteFilter<Record> {
    private final InternalRecordWrapper wrapper;

    Deletes(IndexedFile file, Schema projection) {
      super(
          file.location(),
          file.deletes(),
          GenericReader.this::field,
          projection,
          new DeleteCounter(),
          true);
      this.wrapper = new InternalRecordWrapper(requiredSchema().asStruct());
    }

    @Override
    protected StructLike asStructLike(Record record) {
      return wrapper.wrap(record);
    }

    @Override
    protected DeleteLoader newDeleteLoader() {
      return new CachedDeletes(
          GenericReader.this::deleteRows, new BaseDeleteLoader(this::loadInputFile));
    }

    @Override
    protected InputFile getInputFile(String location) {
      return io.newInputFile(location);
    }
  }
}
