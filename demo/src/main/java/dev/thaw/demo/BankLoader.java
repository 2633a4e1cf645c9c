package dev.thaw.demo;

import dev.thaw.app.cli.ProgressLine;
import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.server.ArchiverSetup;
import dev.thaw.storage.archive.ArchiveReport;
import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.kafka.AdminFutures;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongFunction;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.jspecify.annotations.Nullable;

/** Produces the bank's past into Kafka, and moves it to Iceberg with the real archiver. */
final class BankLoader implements ArchiverContext.Listener {
  static final List<String> TOPICS = List.of("customers", "accounts", "transactions");

  private static final long SEED = 2023;

  private final ThawConfig config;
  private final CountDownLatch stop;
  private final ProgressLine progress = new ProgressLine();

  BankLoader(ThawConfig config, CountDownLatch stop) {
    this.config = config;
    this.stop = stop;
  }

  static Producer<String, String> producer(ThawConfig config) {
    Map<String, Object> properties = config.kafka().clientProperties();
    properties.putAll(Map.of("batch.size", 256 * 1024, "compression.type", "lz4"));
    return new KafkaProducer<>(properties, new StringSerializer(), new StringSerializer());
  }

  /** Throws CancellationException at Ctrl-C. */
  void load() {
    createTopics(
        config,
        TOPICS.stream().map(name -> new NewTopic(name, Optional.of(1), Optional.empty())).toList());
    BankData bank = new BankData(SEED);
    try (Producer<String, String> producer = producer(config)) {
      produce(producer, "customers", BankData.CUSTOMERS, bank::customer);
      produce(producer, "accounts", BankData.ACCOUNTS, bank::account);
      produce(
          producer,
          "transactions",
          BankData.TRANSACTIONS,
          id -> bank.transaction(id, BankData.transactionTime(id)));
    }
    ArchiverSetup.once(config, TOPICS::contains, this, this::finished);
    BranchTable.create(config);
    done("Wrote %d branches to an Iceberg table".formatted(BankData.BRANCHES));
  }

  @Override
  public void progress(String topic, long done, long total) {
    checkStop();
    progress.show("Archiving " + topic, done, total);
  }

  private void finished(ArchivedTopic topic, ArchiveReport report) {
    checkStop();
    if (!report.faults().isEmpty()) {
      throw new IllegalStateException(
          "cannot archive " + topic.name() + ": " + String.join("; ", report.faults()));
    }
    done(String.format(Locale.ROOT, "Archived %,d %s in Iceberg", report.records(), topic.name()));
  }

  /** Creates those that do not exist. */
  static void createTopics(ThawConfig config, List<NewTopic> topics) {
    try (Admin admin = config.kafka().newAdmin()) {
      Set<String> existing = AdminFutures.get(admin.listTopics().names(), "list the topics");
      List<NewTopic> missing = topics.stream().filter(it -> !existing.contains(it.name())).toList();
      AdminFutures.get(admin.createTopics(missing).all(), "create the topics");
      // Wait for the leaders. A broker that does not lead a partition yet refuses the first batch,
      // but may take the second.
      Map<TopicPartition, OffsetSpec> ends = new HashMap<>();
      topics.forEach(topic -> ends.put(new TopicPartition(topic.name(), 0), OffsetSpec.latest()));
      admin.listOffsets(ends).all().toCompletionStage().toCompletableFuture().join();
    }
  }

  private void produce(
      Producer<String, String> producer,
      String topic,
      int count,
      LongFunction<ProducerRecord<String, String>> records) {
    AtomicReference<@Nullable Exception> failure = new AtomicReference<>();
    for (int id = 0; id < count && failure.get() == null; id++) {
      producer.send(records.apply(id), (sent, error) -> failure.compareAndSet(null, error));
      if (id % 10_000 == 0) {
        checkStop();
        progress.show("Producing " + topic, id, count);
      }
    }
    producer.flush();
    if (failure.get() != null) {
      throw new IllegalStateException("cannot produce " + topic, failure.get());
    }
    done(String.format(Locale.ROOT, "Produced %,d %s", count, topic));
  }

  private void done(String line) {
    progress.clear();
    System.err.println(line);
  }

  private void checkStop() {
    if (stop.getCount() == 0) {
      progress.clear();
      throw new CancellationException();
    }
  }
}
