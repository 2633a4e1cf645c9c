package dev.thaw.storage.archive;

import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.archive.copy.PendingTrim;
import dev.thaw.storage.archive.copy.ProblemLog;
import dev.thaw.storage.archive.copy.TopicArchiver;
import dev.thaw.storage.archive.latest.LatestKeeper;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.archive.settings.ArchiverActivity;
import dev.thaw.storage.archive.settings.MaintenanceSettings;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.kafka.RetentionRiskCheck;
import dev.thaw.storage.kafka.TopicReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * One topic's part of {@code thaw archive --once}. Archiving, trimming and maintaining are separate
 * calls, so that all topics can share one lookup of the consumer groups.
 */
public final class ArchiveOnceRun implements ArchiverContext.Listener {
  private final ArchiverContext context;
  private final ArchivedTopic topic;
  private final ArchiverContext.Listener listener;
  private final ProblemLog problems;
  private final List<String> faults = new ArrayList<>();
  private @Nullable TopicArchiver archiver;
  private Optional<PendingTrim> pendingTrim = Optional.empty();
  private boolean hasFailed;
  private long records;
  private long undecoded;
  private long trimmed;

  public ArchiveOnceRun(
      ArchiverContext context, ArchivedTopic topic, ArchiverContext.Listener listener) {
    this.context = context;
    this.topic = topic;
    this.listener = listener;
    this.problems = new ProblemLog(topic.name());
  }

  /** After an exception, another call goes on where this one stopped. */
  public void archive() {
    topic.settings().paused().stream().sorted().forEach(work -> problems.warn(work + " is paused"));
    if (topic.settings().pauses(ArchiverActivity.ARCHIVING)) {
      return;
    }
    if (archiver == null) {
      archiver = new TopicArchiver(context, topic, this, problems);
    }
    TopicArchiver open = archiver;
    try (TopicReader reader = context.newReader()) {
      open.catchUp(reader);
    }
    open.faults().forEach(fault -> faults.add(fault.toString()));
    pendingTrim = open.planTrim();
  }

  public void trim() {
    if (pendingTrim.isPresent()) {
      try (TopicReader reader = context.newReader()) {
        trimmed += pendingTrim.get().finish(reader, () -> false);
      }
    }
  }

  /** After a failure, maintains only a deleted topic's table, which nothing else ever would. */
  public void maintain() {
    if (!context.catalog().tableExists(topic.table())) {
      return;
    }
    ArchiveTable table =
        archiver != null && !hasFailed ? archiver.table() : context.openToMaintain(topic);
    if (!table.topic().isDeleted()) {
      if (hasFailed) {
        return;
      }
      problems.report(
          RetentionRiskCheck.of(table.topic(), table.refresh(), context.clock().instant()));
    }
    Optional<MaintenanceSettings> settings = topic.settings().activeMaintenance();
    if (settings.isPresent() && table.lostColumns().isEmpty()) {
      context.maintenance(topic, table, settings.get()).finish(table.topic().allPartitions());
    }
    if (topic.latest().isPresent() && !topic.settings().pauses(ArchiverActivity.UPSERTING)) {
      try (LatestKeeper keeper = new LatestKeeper(context, topic, this, Long.MAX_VALUE)) {
        keeper.finish();
      }
    }
  }

  public ArchivedTopic topic() {
    return topic;
  }

  /** Logs why {@link #archive} has to be called again. */
  public void postpone(Throwable failure) {
    problems.failed("Archiving", failure);
  }

  /** Gives up, and adds the failure to the report's faults. */
  public void fail(Throwable failure) {
    LoggerFactory.getLogger(ArchiveOnceRun.class)
        .debug("Archiving {} failed", topic.name(), failure);
    hasFailed = true;
    String cause = ErrorCauses.describe(failure);
    if (!faults.contains(cause)) {
      faults.add(cause);
    }
  }

  public ArchiveReport report() {
    return new ArchiveReport(records, undecoded, trimmed, List.copyOf(faults));
  }

  @Override
  public void progress(String name, long done, long total) {
    listener.progress(name, done, total);
  }

  @Override
  public void committed(String name, long newRecords, long newUndecoded) {
    records += newRecords;
    undecoded += newUndecoded;
  }
}
