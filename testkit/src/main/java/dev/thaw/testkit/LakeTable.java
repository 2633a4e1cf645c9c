package dev.thaw.testkit;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.StreamSupport;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.BaseDVFileWriter;
import org.apache.iceberg.deletes.DVFileWriter;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.deletes.PositionDeleteWriter;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FanoutDataWriter;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/**
 * A table of any schema, written and changed as another engine would. Rows are maps, nested for
 * structs.
 */
public record LakeTable(Table table) {
  /** {@code partitioning} adds the partition fields, if any. */
  public static LakeTable create(
      Catalog catalog,
      String name,
      Schema schema,
      UnaryOperator<PartitionSpec.Builder> partitioning,
      Map<String, String> properties) {
    return new LakeTable(
        catalog
            .buildTable(TableIdentifier.parse(name), schema)
            .withPartitionSpec(partitioning.apply(PartitionSpec.builderFor(schema)).build())
            .withProperties(properties)
            .create());
  }

  public static LakeTable create(Catalog catalog, String name, Schema schema) {
    return create(catalog, name, schema, UnaryOperator.identity(), Map.of());
  }

  /**
   * Makes a row from alternating names and values. Unlike with {@code Map.of}, a value may be null.
   */
  public static Map<String, @Nullable Object> row(@Nullable Object... pairs) {
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    for (int i = 0; i < pairs.length; i += 2) {
      row.put((String) requireNonNull(pairs[i]), pairs[i + 1]);
    }
    return row;
  }

  /** Makes one commit, with one file for each of the table's partitions. */
  public List<DataFile> append(List<? extends Map<String, ?>> rows) {
    List<DataFile> files = write(rows);
    AppendFiles append = table.newAppend();
    files.forEach(append::appendFile);
    append.commit();
    return files;
  }

  public List<DataFile> write(List<? extends Map<String, ?>> rows) {
    return write(
        table.schema(),
        rows.stream()
            .map(row -> (Record) requireNonNull(value(table.schema().asStruct(), row)))
            .toList());
  }

  /** Rewrites all files, in reverse order, so that no row keeps its position. Row ids are kept. */
  public void compact() {
    RewriteFiles rewrite =
        table.newRewrite().validateFromSnapshot(table.currentSnapshot().snapshotId());
    files().forEach(rewrite::deleteFile);
    rewritten(row -> true).forEach(rewrite::addFile);
    rewrite.commit();
  }

  /** Deletes rows as a copy-on-write DELETE does, and rewrites all files. */
  public void deleteByRewriting(Predicate<Record> doomed) {
    OverwriteFiles overwrite = table.newOverwrite();
    files().forEach(overwrite::deleteFile);
    rewritten(doomed.negate()).forEach(overwrite::addFile);
    overwrite.commit();
  }

  /**
   * Deletes rows as a merge-on-read DELETE does: with a deletion vector from format version 3, and
   * with a position delete file in earlier versions.
   */
  public void deletePosition(DataFile file, long position) {
    OutputFileFactory outputs =
        OutputFileFactory.builderFor(table, 0, 0)
            .format(TableUtil.formatVersion(table) >= 3 ? FileFormat.PUFFIN : FileFormat.PARQUET)
            .build();
    StructLike partition = table.spec().isUnpartitioned() ? null : file.partition();
    RowDelta delta = table.newRowDelta().validateFromSnapshot(table.currentSnapshot().snapshotId());
    try {
      if (TableUtil.formatVersion(table) >= 3) {
        DVFileWriter writer = new BaseDVFileWriter(outputs, location -> null);
        writer.delete(file.location(), position, table.spec(), partition);
        writer.close();
        writer.result().deleteFiles().forEach(delta::addDeletes);
      } else {
        PositionDeleteWriter<Record> writer =
            new GenericFileWriterFactory.Builder(table)
                .build()
                .newPositionDeleteWriter(outputs.newOutputFile(), table.spec(), partition);
        writer.write(PositionDelete.<Record>create().set(file.location(), position));
        writer.close();
        delta.addDeletes(writer.toDeleteFile());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    delta.commit();
  }

  /** Adds an equality delete to an unpartitioned table, as an upsert does. */
  public void deleteEqual(String column, Object value) {
    deleteEqual(column, value, table.spec(), null);
  }

  /**
   * Gives a file of an archive an equality delete that matches no row. Only the generic reader
   * takes those.
   */
  public void deleteNoKey(DataFile file) {
    deleteEqual(
        "kafka_key",
        ByteBuffer.wrap(new byte[] {-1, 0, -1}),
        requireNonNull(table.specs().get(file.specId())),
        file.partition());
  }

  private void deleteEqual(
      String column, Object value, PartitionSpec spec, @Nullable StructLike partition) {
    Schema schema = table.schema().select(column);
    EqualityDeleteWriter<Record> writer =
        new GenericFileWriterFactory.Builder(table)
            .equalityFieldIds(new int[] {schema.findField(column).fieldId()})
            .equalityDeleteRowSchema(schema)
            .build()
            .newEqualityDeleteWriter(
                OutputFileFactory.builderFor(table, 0, 0).build().newOutputFile(), spec, partition);
    try (writer) {
      writer.write(GenericRecord.create(schema).copy(column, value));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    table.newRowDelta().addDeletes(writer.toDeleteFile()).commit();
  }

  public void expire() {
    table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).retainLast(1).commit();
  }

  public List<DataFile> files() {
    return all(table.newScan().planFiles()).stream().map(FileScanTask::file).toList();
  }

  private List<DataFile> rewritten(Predicate<Record> keep) {
    Schema schema =
        TableUtil.formatVersion(table) >= 3
            ? MetadataColumns.schemaWithRowLineage(table.schema())
            : table.schema();
    List<Record> rows = new ArrayList<>(all(IcebergGenerics.read(table).project(schema).build()));
    Collections.reverse(rows);
    return write(schema, rows.stream().filter(keep).toList());
  }

  public List<DataFile> write(Schema schema, List<Record> rows) {
    FileFormat format =
        FileFormat.fromString(
            table.properties().getOrDefault(TableProperties.DEFAULT_FILE_FORMAT, "parquet"));
    FanoutDataWriter<Record> writer =
        new FanoutDataWriter<>(
            new GenericFileWriterFactory.Builder(table).dataSchema(schema).build(),
            OutputFileFactory.builderFor(table, 0, 0).format(format).build(),
            table.io(),
            Long.MAX_VALUE);
    PartitionKey partition = new PartitionKey(table.spec(), table.schema());
    InternalRecordWrapper internal = new InternalRecordWrapper(table.schema().asStruct());
    try (writer) {
      for (Record row : rows) {
        partition.partition(internal.wrap(row));
        writer.write(row, table.spec(), partition);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return writer.result().dataFiles();
  }

  private static @Nullable Object value(Type type, @Nullable Object given) {
    if (type.isStructType() && given instanceof Map<?, ?> fields) {
      Record struct = GenericRecord.create(type.asStructType());
      type.asStructType()
          .fields()
          .forEach(
              field ->
                  struct.setField(field.name(), value(field.type(), fields.get(field.name()))));
      return struct;
    }
    return given instanceof List<?> elements
        ? elements.stream().map(element -> value(type.asListType().elementType(), element)).toList()
        : given;
  }

  private static <T> List<T> all(CloseableIterable<T> iterable) {
    try (iterable) {
      return StreamSupport.stream(iterable.spliterator(), false).toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
