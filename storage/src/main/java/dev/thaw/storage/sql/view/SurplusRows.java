package dev.thaw.storage.sql.view;

import dev.thaw.storage.table.generic.FieldAccessor;
import dev.thaw.storage.table.generic.RecordPositionReader;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.offsets.CommittedFile;
import dev.thaw.storage.table.offsets.FileRepeats;
import java.util.List;
import java.util.function.Predicate;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.util.ContentFileUtil;

/**
 * The rows of one of the real table's files that a view must not show: those of other topics, and
 * repeats.
 *
 * @param replacesEntries whether its entries give way to one, since no delete can tell them apart
 */
record SurplusRows(CommittedFile file, FileRepeats repeats, boolean replacesEntries) {
  static SurplusRows ofOtherTopics(CommittedFile file) {
    return new SurplusRows(file, FileRepeats.NONE, false);
  }

  /** All that decides which rows they are. */
  List<Object> identity() {
    return List.of(file.version(), repeats, replacesEntries);
  }

  /** Picks them out, when it is shown the file's rows in order. */
  Predicate<Record> matcher(Schema columns, TableLayout layout) {
    Predicate<Record> isRepeat = repeats.matcher(new RecordPositionReader(columns, layout));
    TableLayout.Topic topic = layout.topic().orElse(null);
    if (topic == null) {
      return isRepeat;
    }
    FieldAccessor names = FieldAccessor.of(columns, topic.column());
    return isRepeat.or(row -> !topic.name().equals(names.get(row)));
  }

  /** Changes a recipe that begins with the whole table. */
  void hide(HiddenRows hidden, ViewFileSet fileSet) {
    DataFile data = file.newest().file();
    boolean leaves = replacesEntries || hidden.hidesAll(data);
    if (leaves) {
      fileSet.removed.addAll(file.entries());
      fileSet.add(data, hidden);
    } else {
      hidden.deletes().ifPresent(fileSet.deletes::add);
    }
    // A file can have only one deletion vector, so the cut has taken over its positions.
    if (leaves || hidden.deletes().filter(ContentFileUtil::isDV).isPresent()) {
      file.newest().deletes().stream()
          .filter(ContentFileUtil::isFileScoped)
          .forEach(fileSet.removedDeletes::add);
    }
  }
}
