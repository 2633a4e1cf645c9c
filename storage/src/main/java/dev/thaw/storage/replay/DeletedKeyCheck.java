package dev.thaw.storage.replay;

import dev.thaw.storage.kafka.CleanupPolicy;
import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.kafka.PartitionNotice;
import dev.thaw.storage.kafka.ReaderPool;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.safety.tombstones.CompactedPartition;
import dev.thaw.storage.table.index.IndexedFile;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.Admin;

/** Finds out whether replaying a compacted topic would bring deleted keys back. It blocks. */
public final class DeletedKeyCheck implements AutoCloseable {
  private final Admin admin;
  private final ReplayService replay;
  private final ReaderPool readers;

  public DeletedKeyCheck(Admin admin, ReplayService replay, Map<String, Object> clientProperties) {
    this.admin = admin;
    this.replay = replay;
    this.readers = new ReaderPool(() -> new TopicReader(clientProperties));
  }

  /** Says why the replay must wait, if it must. A known cleanup policy can spare the requests. */
  public Optional<String> fault(
      TableBinding table, int partition, long archiveEnd, Optional<CleanupPolicy> knownPolicy) {
    ReplaySnapshot snapshot = replay.track(table).lastLoaded().orElseThrow();
    List<IndexedFile> files = snapshot.lastFiles(partition);
    if (!knownPolicy
        .map(policy -> CompactedPartition.mayHaveLostTombstones(policy, files, Instant.now()))
        .orElse(true)) {
      return Optional.empty();
    }
    KafkaTopic source = KafkaTopic.describe(admin, table.topic());
    if (!CompactedPartition.mayHaveLostTombstones(source.cleanupPolicy(), files, Instant.now())) {
      return Optional.empty();
    }
    CompactedPartition log =
        new CompactedPartition(
            source, partition, replay.loadTable(table.id()), snapshot.files(partition), archiveEnd);
    return readers.with(log::revivedKeys).map(PartitionNotice::toString);
  }

  @Override
  public void close() {
    readers.close();
  }
}
