package dev.thaw.storage.archive;

import dev.thaw.storage.commit.ArchiveTable;
import dev.thaw.storage.failure.Causes;
import dev.thaw.storage.maintain.Maintenance;
import dev.thaw.storage.topic.Risks;
import dev.thaw.storage.topic.TopicReader;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** One topic's part of {@code thaw archive --once}: catch up, trim and maintain. */
public final class SingleRun implements Archiver.Listener {
  private final Archiver archiver;
  private final ArchivedTopic topic;
  private final Archiver.Listener listener;
  private final Problems problems;
  private final List<String> faults = new ArrayList<>();
  private @Nullable TopicArchiver steps;
  private long records;
  private long undecoded;
  private long trimmed;

  public SingleRun(Archiver archiver, ArchivedTopic topic, Archiver.Listener listener) {
    this.archiver = archiver;
    this.topic = topic;
    this.listener = listener;
    this.problems = new Problems(topic.name());
  }

  /** After an exception, another call goes on where this one stopped. */
  public void run() {
    topic.settings().paused().stream().sorted().forEach(work -> problems.warn(work + " is paused"));
    if (!topic.settings().pauses(Work.ARCHIVING)) {
      maintain(catchUp());
    } else if (archiver.catalog().tableExists(topic.table())) {
      maintain(archiver.open(topic.name(), topic.table()));
    }
  }

  private ArchiveTable catchUp() {
    if (steps == null) {
      steps = new TopicArchiver(archiver, topic, this, problems);
    }
    TopicArchiver open = steps;
    try (TopicReader reader = archiver.newReader()) {
      open.catchUp(reader);
      open.faults().forEach(fault -> faults.add(fault.toString()));
      trimmed += open.trim(reader, () -> false);
    }
    return open.table();
  }

  private void maintain(ArchiveTable table) {
    problems.report(Risks.of(table.topic(), table.refresh(), archiver.clock().instant()));
    topic
        .settings()
        .activeMaintenance()
        .ifPresent(
            settings ->
                new Maintenance(table, settings, topic.settings().fileSize(), archiver.clock())
                    .finish(table.topic().allPartitions()));
  }

  public ArchivedTopic topic() {
    return topic;
  }

  /** Logs why it has to be run again. */
  public void postpone(RuntimeException failure) {
    problems.failed("Archiving", failure);
  }

  /** Gives up, with this as a fault in the report. */
  public void fail(RuntimeException failure) {
    LoggerFactory.getLogger(SingleRun.class).debug("Archiving {} failed", topic.name(), failure);
    faults.add(Causes.describe(failure));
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
