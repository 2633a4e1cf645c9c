package dev.thaw.storage.latest;

import com.fasterxml.jackson.core.JsonProcessingException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.JsonUtil;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/**
 * What a snapshot of the latest rows holds. It is in the snapshot's summary, so rows and state are
 * committed together, and each change is applied exactly once. docs/format.md describes it.
 *
 * @param round rises with each commit that an archiver could not have shared with others
 * @param starts by partition, where the archive began when its older rows were last removed here
 * @param ends by partition, the first offset that may not have been applied
 * @param targets the ends that the round under way will reach, or none between rounds
 * @param waiting the partitions whose changes that round has yet to apply
 * @param truncated the newest event that emptied the table
 * @param purge files of this sequence number or lower may have dead rows that must be erased
 */
public record LatestState(
    Basis basis,
    long round,
    List<Long> starts,
    List<Long> ends,
    List<Long> targets,
    List<Integer> waiting,
    @Nullable ChangeOrder truncated,
    long purge,
    BadRecords bad) {
  private static final String KEY = "thaw.latest";

  /**
   * What the rows were made from. They are made again when any of it changes.
   *
   * @param archive the archive's UUID
   * @param revision see {@link ArchiveRevision}
   */
  public record Basis(
      String archive, String revision, List<String> key, String keyFormat, boolean events) {
    Basis atRevision(String other) {
      return new Basis(archive, other, key, keyFormat, events);
    }
  }

  /** The records so far that had no usable key, and the others that had a decoding error. */
  public record BadRecords(long withoutKey, long undecoded) {
    public static final BadRecords NONE = new BadRecords(0, 0);

    BadRecords plus(BadRecords more) {
      return new BadRecords(withoutKey + more.withoutKey, undecoded + more.undecoded);
    }
  }

  public static LatestState empty(Basis basis) {
    return new LatestState(
        basis, 0, List.of(), List.of(), List.of(), List.of(), null, 0, BadRecords.NONE);
  }

  /** Returns nothing if there is no snapshot, or another engine has done more than compact it. */
  public static Optional<LatestState> of(Table table) {
    for (Snapshot snapshot : SnapshotUtil.currentAncestors(table)) {
      if (isIn(snapshot)) {
        return parse(snapshot.summary().get(KEY));
      } else if (!DataOperations.REPLACE.equals(snapshot.operation())) {
        break;
      }
    }
    return Optional.empty();
  }

  public static boolean isIn(Snapshot snapshot) {
    return snapshot.summary() != null && snapshot.summary().containsKey(KEY);
  }

  /** A partition that a list does not reach is at 0. */
  public static long at(List<Long> offsets, int partition) {
    return partition < offsets.size() ? offsets.get(partition) : 0;
  }

  public Map<String, String> toSummary() {
    return Map.of(KEY, JsonUtil.mapper().valueToTree(this).toString());
  }

  /** Returns the state once the changes of these partitions, up to the targets, are applied. */
  public LatestState after(Collection<Integer> applied) {
    List<Integer> left = waiting.stream().filter(Predicate.not(applied::contains)).toList();
    return left.isEmpty()
        ? new LatestState(basis, round, starts, targets, List.of(), left, truncated, purge, bad)
        : new LatestState(basis, round, starts, ends, targets, left, truncated, purge, bad);
  }

  /** Returns the same state for a commit that moves rows, which outdates all work under way. */
  public LatestState inNextRound() {
    return new LatestState(basis, round + 1, starts, ends, targets, waiting, truncated, purge, bad);
  }

  /** The rows can always be made again, so a state that cannot be read counts as none. */
  private static Optional<LatestState> parse(@Nullable String json) {
    try {
      return Optional.of(JsonUtil.mapper().readValue(json, LatestState.class));
    } catch (JsonProcessingException e) {
      return Optional.empty();
    }
  }
}
