package dev.thaw.storage.view;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.index.FileIndex;
import dev.thaw.storage.index.IndexedFile;
import dev.thaw.storage.index.Range;
import dev.thaw.storage.index.Statistics;
import dev.thaw.storage.layout.Layout;
import dev.thaw.storage.layout.UnusableTableException;
import dev.thaw.storage.render.HotLimits;
import dev.thaw.storage.survey.Surveyed;
import dev.thaw.storage.survey.Surveyor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotChanges;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.io.CloseableIterable;
import org.jspecify.annotations.Nullable;

/** What another writer's table has of one topic, and of others. For one thread. */
final class ForeignFiles {
  private final Layout layout;
  private final Surveyor surveyor;
  private FileIndex ofTopic = FileIndex.EMPTY;
  private FileIndex all = FileIndex.EMPTY;
  private @Nullable Snapshot indexed;

  /** The snapshots that are known to have no other topic's rows, and one that has. */
  private final Set<Long> ownOnly = new HashSet<>();

  private @Nullable Long mixed;

  ForeignFiles(Layout layout, Executor surveyors) {
    this.layout = layout;
    this.surveyor = new Surveyor(surveyors);
  }

  Surveyed survey(Table table) {
    index(table);
    return surveyor.survey(table, table.schema(), layout, ofTopic.all());
  }

  /** The last offset alone proves nothing, since the writer may commit out of order. */
  static List<Range> spanned(Surveyed surveyed, int partition) {
    return surveyed.of(partition).stream()
        .map(part -> new Range(part.offsets().min(), part.offsets().max() + 1))
        .toList();
  }

  /** Whether time travel could show rows of other topics. Each snapshot is looked at once. */
  boolean historyHasOthers(Table table, Cuts cuts) {
    Layout.Topic topic = layout.topic().orElse(null);
    if (topic == null) {
      return false;
    }
    ownOnly.removeIf(id -> table.snapshot(id) == null);
    if (mixed != null && table.snapshot(mixed) != null) {
      return true;
    }
    for (Snapshot snapshot : table.snapshots()) {
      if (!ownOnly.contains(snapshot.snapshotId()) && hasOthers(table, snapshot, topic, cuts)) {
        mixed = snapshot.snapshotId();
        return true;
      }
      ownOnly.add(snapshot.snapshotId());
    }
    return false;
  }

  /** Takes the rows of other topics out of a recipe that begins with the whole table. */
  void hideOthers(Table table, Cuts cuts, HotLimits limits, Recipe recipe) {
    if (layout.topic().isEmpty()) {
      return;
    }
    index(table);
    Set<String> own = ofTopic.all().stream().map(file -> file.file().location()).collect(toSet());
    all.all().stream()
        .map(IndexedFile::file)
        .filter(file -> !own.contains(file.location()))
        .forEach(recipe.removed::add);
    long hidden = 0;
    for (IndexedFile file : ofTopic.all()) {
      Cut cut = file.whole() ? Cut.NONE : cuts.keeping(file.file(), layout.topic().get());
      if (cut.hidesAll(file.file())) {
        recipe.removed.add(file.file());
      } else if (cut.deletes().isPresent()) {
        hidden += cut.rows();
        // A file can have only one deletion vector, and then no other position deletes.
        if (hidden > limits.records()
            || (TableUtil.formatVersion(table) >= 3
                && file.deletes().stream()
                    .anyMatch(deletes -> deletes.content() == FileContent.POSITION_DELETES))) {
          throw new UnusableTableException(
              "the files of table %s mix it with other topics, whose rows are more than `sql.max-hot-records` or share a file with a deletion vector. Partition the table by topic, and rewrite its files"
                  .formatted(table.name()));
        }
        recipe.deletes.add(cut.deletes().get());
      }
    }
  }

  private boolean hasOthers(Table table, Snapshot snapshot, Layout.Topic topic, Cuts cuts) {
    try (CloseableIterable<DataFile> files =
        ownOnly.contains(snapshot.parentId())
            ? CloseableIterable.withNoopClose(
                SnapshotChanges.builderFor(table).snapshot(snapshot).build().addedDataFiles())
            : CloseableIterable.transform(
                table.newScan().useSnapshot(snapshot.snapshotId()).includeColumnStats().planFiles(),
                FileScanTask::file)) {
      for (DataFile file : files) {
        if (!new Statistics(requireNonNull(table.specs().get(file.specId())), file).holdsOnly(topic)
            && cuts.keeping(file, topic).rows() > 0) {
          return true;
        }
      }
      return false;
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read the manifests of " + table.name(), e);
    }
  }

  private void index(Table table) {
    if (!Objects.equals(table.currentSnapshot(), indexed)) {
      ofTopic = ofTopic.updated(table, layout);
      all = layout.topic().isPresent() ? all.updated(table, Layout.NONE) : ofTopic;
      indexed = table.currentSnapshot();
    }
  }
}
