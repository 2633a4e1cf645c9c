package dev.thaw.storage.latest;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.thaw.codec.batch.ColumnBatch;
import dev.thaw.codec.batch.LeafValues;
import dev.thaw.storage.latest.LiveFiles.LiveFile;
import dev.thaw.storage.table.digest.Digest;
import dev.thaw.storage.table.digest.DigestMap;
import dev.thaw.storage.table.digest.Digester;
import dev.thaw.storage.table.layout.ThawLayout;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Finds the row that a key has in a table of latest rows. It is only a cache, on the local disk, of
 * a few of the table's columns: any process can make one, and it reads each data file once. For one
 * thread at a time.
 */
public final class RowLocator implements AutoCloseable {
  private static final int PLACE = 0;
  private static final int ORDER = 1;
  private static final int RECORD_KEY = ORDER + ChangeOrder.FIELDS;

  /** The entries of removed keys stay until they outnumber the others by this many. */
  private static final int SLACK = 10_000;

  /** A row of the table. See {@link Change} for the components. */
  record Row(Digest key, long place, ChangeOrder order, long recordKey) {}

  private final Set<Integer> indexed = new HashSet<>();
  private LiveFiles files = new LiveFiles();
  private boolean hasRecordKeys;
  private DigestMap entries = new DigestMap(RECORD_KEY);

  /** Returns the files of the table's current snapshot, without reading any data file. */
  public LiveFiles files(Table table) {
    LiveFiles following = files;
    try {
      following.follow(table);
      return following;
    } catch (RuntimeException | Error e) {
      close();
      throw e;
    }
  }

  /** Lets go of everything. The next use starts afresh. */
  @Override
  public void close() {
    files = new LiveFiles();
    forgetKeys();
  }

  /** Takes in the table's current snapshot. */
  void follow(Table table, ChangeSource source, Runnable checkStop) {
    long rows = files(table).liveRows();
    if (hasRecordKeys == source.key().isEmpty() || entries.size() > 2 * rows + SLACK) {
      hasRecordKeys = !source.key().isEmpty();
      forgetKeys();
    }
    entries.reserve(rows);
    indexed.retainAll(files.all().stream().map(LiveFile::number).collect(toSet()));
    for (LiveFile file : files.all()) {
      if (!indexed.contains(file.number())) {
        checkStop.run();
        read(table, source.columns(), file);
        indexed.add(file.number());
      }
    }
  }

  LiveFile file(int number) {
    return files.get(number);
  }

  @Nullable Row find(Digest key) {
    long slot = entries.find(key);
    return slot == DigestMap.ABSENT ? null : rowAt(slot);
  }

  void forEach(Consumer<Row> action) {
    entries.forEachSlot(slot -> Optional.ofNullable(rowAt(slot)).ifPresent(action));
  }

  private @Nullable Row rowAt(long slot) {
    long place = entries.get(slot, PLACE);
    return files.isLive(place)
        ? new Row(
            entries.key(slot),
            place,
            ChangeOrder.in(entries, slot, ORDER),
            hasRecordKeys ? entries.get(slot, RECORD_KEY) : 0)
        : null;
  }

  private void forgetKeys() {
    entries.close();
    entries = new DigestMap(RECORD_KEY + (hasRecordKeys ? 1 : 0));
    indexed.clear();
  }

  private void read(Table table, LatestColumns columns, LiveFile file) {
    List<Types.NestedField> wanted =
        Stream.of(ThawLayout.PARTITION, ThawLayout.OFFSET, ThawLayout.KEY)
            .limit(hasRecordKeys ? 3 : 2)
            .map(name -> columns.schema().findField(columns.id(name)))
            .toList();
    ColumnBatch batch =
        new ColumnBatch(
            TypeUtil.join(
                new Schema(LatestLayout.KEY_ID, LatestLayout.CHANGED_AT), new Schema(wanted)));
    LeafValues[] leaves = batch.leaves();
    Digester digester = new Digester();
    RowCopy.ofOwn(table, columns.schema(), batch)
        .copy(
            file.file(),
            file.live(),
            position -> {
              long slot = entries.add(Digest.of(requireNonNull(bytes(leaves[0]))));
              entries.set(slot, PLACE, RowPlaces.place(file.number(), position));
              new ChangeOrder((int) leaves[2].values[0], leaves[3].values[0], leaves[1].values[0])
                  .store(entries, slot, ORDER);
              if (hasRecordKeys) {
                entries.set(slot, RECORD_KEY, ChangeDecoder.recordKey(bytes(leaves[4]), digester));
              }
              batch.clear();
            });
  }

  private static @Nullable ByteBuffer bytes(LeafValues leaf) {
    long slice = leaf.values[0];
    return leaf.definitions[0] < leaf.maxDefinition
        ? null
        : ByteBuffer.wrap(leaf.bytes, LeafValues.start(slice), LeafValues.length(slice));
  }
}
