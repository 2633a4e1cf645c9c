package dev.thaw.storage.generic;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.index.IndexedFile;
import dev.thaw.storage.parquet.CheckedInputFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.DeleteFilter;
import org.apache.iceberg.data.DeleteLoader;
import org.apache.iceberg.data.IdentityPartitionConverters;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.DeleteCounter;
import org.apache.iceberg.formats.FormatModelRegistry;
import org.apache.iceberg.formats.ReadBuilder;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Reads a table's data files with Iceberg's generic reader, in file order, with delete files
 * applied.
 */
public final class FileRows {
  private final FileIO io;
  private final Collection<Schema> schemas;
  private final Map<Integer, PartitionSpec> specs;
  private final @Nullable String nameMapping;

  public FileRows(Table table) {
    this(table, table.io());
  }

  public FileRows(Table table, FileIO io) {
    this.io = io;
    this.schemas = new TreeMap<>(table.schemas()).descendingMap().values();
    this.specs = table.specs();
    this.nameMapping = table.properties().get(TableProperties.DEFAULT_NAME_MAPPING);
  }

  public void read(IndexedFile file, Schema projection, Consumer<Record> sink) {
    read(file, 0, file.file().fileSizeInBytes(), projection, sink);
  }

  /**
   * Reads the split that begins at {@code start}. Rows may have more fields after the projection's.
   */
  public void read(
      IndexedFile file, long start, long length, Schema projection, Consumer<Record> sink) {
    DeleteFilter<Record> deletes = new Deletes(file, projection);
    InputFile stored = io.newInputFile(file.file());
    FileFormat format = file.file().format();
    ReadBuilder<Record, ?> reader =
        FormatModelRegistry.readBuilder(
            format,
            Record.class,
            format == FileFormat.PARQUET
                ? new CheckedInputFile(stored, file.file().recordCount())
                : stored);
    reader
        .project(deletes.requiredSchema())
        .split(start, length)
        .idToConstant(constants(file.file()));
    if (nameMapping != null) {
      reader.withNameMapping(NameMappingParser.fromJson(nameMapping));
    }
    LongAdder rows = new LongAdder();
    UnaryOperator<Record> count =
        row -> {
          rows.increment();
          return row;
        };
    try (CloseableIterable<Record> records =
        deletes.filter(CloseableIterable.transform(reader.build(), count))) {
      records.forEach(sink);
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read " + file.file().location(), e);
    }
    // An Avro file that was cut short just ends.
    if (start == 0
        && length == file.file().fileSizeInBytes()
        && rows.sum() != file.file().recordCount()) {
      throw new IllegalStateException(
          "%s has %d rows, but the table says %d"
              .formatted(file.file().location(), rows.sum(), file.file().recordCount()));
    }
  }

  /**
   * Partition columns need not be in the file itself, and row ids are there only after a rewrite.
   */
  private Map<Integer, Object> constants(DataFile file) {
    Map<Integer, Object> constants = new HashMap<>();
    PartitionSpec spec = requireNonNull(specs.get(file.specId()));
    for (int i = 0; i < spec.fields().size(); i++) {
      PartitionField field = spec.fields().get(i);
      if (field.transform().isIdentity()) {
        constants.put(
            field.sourceId(),
            IdentityPartitionConverters.convertConstant(
                spec.partitionType().fields().get(i).type(),
                file.partition().get(i, Object.class)));
      }
    }
    if (file.firstRowId() != null) {
      constants.put(MetadataColumns.ROW_ID.fieldId(), file.firstRowId());
    }
    return constants;
  }

  /** An equality delete may name a column that has since been dropped. */
  private Types.@Nullable NestedField field(int id) {
    return schemas.stream()
        .map(schema -> schema.findField(id))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  private final class Deletes extends DeleteFilter<Record> {
    private final InternalRecordWrapper wrapper;

    Deletes(IndexedFile file, Schema projection) {
      super(
          file.file().location(),
          file.deletes(),
          FileRows.this::field,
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
      return new CachedDeletes(this::loadInputFile);
    }

    @Override
    protected InputFile getInputFile(String location) {
      return io.newInputFile(location);
    }
  }
}
