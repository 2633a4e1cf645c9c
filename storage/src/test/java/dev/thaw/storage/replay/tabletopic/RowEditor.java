package dev.thaw.storage.replay.tabletopic;

import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.testkit.LakeTable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.data.BaseDeleteLoader;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.BaseDVFileWriter;
import org.apache.iceberg.deletes.DVFileWriter;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.deletes.PositionDeleteWriter;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.util.ContentFileUtil;

/**
 * Updates and deletes rows of an unpartitioned table as an engine does: in one commit, which
 * touches only the files that have such rows, and keeps their row ids.
 */
record RowEditor(LakeTable lake, Mode mode) {
  enum Mode {
    COPY_ON_WRITE,
    MERGE_ON_READ
  }

  private record Placed(long position, Record row) {}

  void update(Predicate<Record> picked, Consumer<Record> change) {
    edit(picked, change, true);
  }

  void delete(Predicate<Record> picked) {
    edit(picked, row -> {}, false);
  }

  private void edit(Predicate<Record> picked, Consumer<Record> change, boolean keep) {
    Table table = lake.table();
    long base = table.currentSnapshot().snapshotId();
    OverwriteFiles overwrite = table.newOverwrite();
    RowDelta delta = table.newRowDelta().validateFromSnapshot(base);
    boolean any = false;
    for (IndexedFile file : FileIndex.EMPTY.updated(table, TableLayout.NONE).all()) {
      List<Placed> all = rows(file);
      List<Placed> hit = all.stream().filter(one -> picked.test(one.row)).toList();
      if (hit.isEmpty()) {
        continue;
      }
      any = true;
      hit.forEach(one -> change.accept(one.row));
      if (mode == Mode.COPY_ON_WRITE) {
        overwrite.deleteFile(file.file());
        write(all.stream().filter(one -> keep || !hit.contains(one)).toList())
            .forEach(overwrite::addFile);
      } else {
        deletePositions(file, hit, delta);
        write(keep ? hit : List.of()).forEach(delta::addRows);
      }
    }
    if (any) {
      (mode == Mode.COPY_ON_WRITE ? overwrite : delta).commit();
    }
  }

  private List<Placed> rows(IndexedFile file) {
    Schema stored = stored();
    List<Placed> rows = new ArrayList<>();
    new GenericReader(lake.table())
        .read(
            file,
            TypeUtil.join(stored, new Schema(MetadataColumns.ROW_POSITION)),
            read -> {
              Record row = GenericRecord.create(stored);
              for (int i = 0; i < row.size(); i++) {
                row.set(i, read.get(i));
              }
              rows.add(new Placed(read.get(row.size(), Long.class), row));
            });
    return rows;
  }

  private List<DataFile> write(List<Placed> rows) {
    return lake.write(stored(), rows.stream().map(Placed::row).toList());
  }

  private Schema stored() {
    Schema columns = lake.table().schema();
    return hasVectors() ? TypeUtil.join(columns, new Schema(MetadataColumns.ROW_ID)) : columns;
  }

  private boolean hasVectors() {
    return TableUtil.formatVersion(lake.table()) >= 3;
  }

  private void deletePositions(IndexedFile file, List<Placed> rows, RowDelta delta) {
    Table table = lake.table();
    OutputFileFactory.Builder outputs = OutputFileFactory.builderFor(table, 0, 0);
    try {
      if (hasVectors()) {
        DVFileWriter writer =
            new BaseDVFileWriter(
                outputs.format(FileFormat.PUFFIN).build(),
                location ->
                    new BaseDeleteLoader(one -> table.io().newInputFile(one.location()))
                        .loadPositionDeletes(
                            file.deletes().stream().filter(ContentFileUtil::isDV).toList(),
                            location));
        rows.forEach(row -> writer.delete(file.location(), row.position, table.spec(), null));
        writer.close();
        writer.result().deleteFiles().forEach(delta::addDeletes);
        writer.result().rewrittenDeleteFiles().forEach(delta::removeDeletes);
      } else {
        PositionDeleteWriter<Record> writer =
            new GenericFileWriterFactory.Builder(table)
                .build()
                .newPositionDeleteWriter(outputs.build().newOutputFile(), table.spec(), null);
        rows.forEach(
            row ->
                writer.write(PositionDelete.<Record>create().set(file.location(), row.position)));
        writer.close();
        delta.addDeletes(writer.toDeleteFile());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
