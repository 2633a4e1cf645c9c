package dev.thaw.perf.replay;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import dev.thaw.perf.clients.JavaReplay;
import dev.thaw.perf.report.PeerComparison;
import dev.thaw.perf.report.RatioTarget;
import dev.thaw.perf.report.ReportRow;
import dev.thaw.perf.report.RoundFigures;
import dev.thaw.perf.report.RunReport;
import dev.thaw.perf.rig.BenchmarkRig;
import dev.thaw.perf.rig.FilledTopic;
import dev.thaw.perf.rig.RecordChecksum;
import dev.thaw.perf.rig.SlowLink;
import dev.thaw.perf.rig.ThawDeployment;
import dev.thaw.perf.rig.ThawProcess;
import dev.thaw.perf.rig.Workload;
import dev.thaw.storage.record.Range;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.iceberg.SnapshotSummary;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;

/** Filtered topics, beside a consumer that reads the whole topic from the broker and filters it. */
public final class FilteredReplay {
  private static final String TABLE = "Filtered topics";
  private static final String PEER = "a consumer that filters";
  private static final int PARTITIONS = 4;
  private static final int PER_KEY = 10;
  private static final int TAILERS = 20;
  private static final int WARM_UPS = 3;
  private static final long START = System.currentTimeMillis();
  private static final JsonFactory JSON = new JsonFactory();

  /** A condition, and the same test as a consumer would write it. */
  private record Search(
      String name, String where, Predicate<ConsumerRecord<byte[], byte[]>> test) {}

  private record Result(double millis, long matches, double storageBytes) {}

  private final BenchmarkRig rig;
  private final RunReport report;
  private final TestTopic source;
  private final int records;

  private FilteredReplay(BenchmarkRig rig, RunReport report, TestTopic source, int records) {
    this.rig = rig;
    this.report = report;
    this.source = source;
    this.records = records;
  }

  /** The default workload gives ten million records. */
  public static void measure(BenchmarkRig rig, RunReport report) throws IOException {
    FilteredReplay run =
        new FilteredReplay(
            rig, report, rig.kafka().newTopic("searched", PARTITIONS), rig.records() / 3 * 10);
    System.err.printf(Locale.ROOT, "Producing %,d records, ten of each key%n", run.records);
    run.produce(0, run.records);
    run.searches("both");
    run.searches("columns");
    run.tail();
    KafkaCluster.get(rig.kafka().admin().deleteTopics(List.of(run.source.name())).all());
  }

  private void searches(String store) throws IOException {
    byte[] key = key(records / PER_KEY / 3);
    long from = records / 2;
    long to = from + records / 20;
    Search byKey =
        new Search(
            "key",
            "kafka_key = '%s'".formatted(new String(key, UTF_8)),
            record -> Arrays.equals(record.key(), key));
    Search scattered =
        new Search(
            "scattered", "amount_cents < 10000", record -> field(record, "amount_cents") < 10_000);
    Search byId =
        new Search(
            "id",
            "id >= %d AND id < %d".formatted(from, to),
            record -> new Range(from, to).contains(field(record, "id")));
    Search byTime =
        new Search(
            "time",
            "kafka_timestamp >= '%s' AND kafka_timestamp < '%s'"
                .formatted(Instant.ofEpochMilli(timeOf(from)), Instant.ofEpochMilli(timeOf(to))),
            record -> new Range(timeOf(from), timeOf(to)).contains(record.timestamp()));
    ThawDeployment deployment = new ThawDeployment(rig);
    deployment.archive(source, "value: json, archive: {store: %s}".formatted(store));
    double tableBytes = deployment.total(source.name(), SnapshotSummary.TOTAL_FILE_SIZE_PROP);
    Stream.of(byKey, scattered, byId, byTime)
        .forEach(
            search ->
                deployment.add(
                    topicOf(search),
                    "source: topic, from: %s, where: \"%s\""
                        .formatted(source.name(), search.where)));
    String mode = ", `store: %s`".formatted(store);
    try (ThawProcess thaw = new ThawProcess(deployment)) {
      List<Result> keys = compare(thaw, byKey, "the ten records of one key" + mode, 50);
      addBytes("storage bytes for that", keys, tableBytes, "the table", 0.05);
      compare(thaw, scattered, "1% of the records, scattered" + mode, 5);
      for (Search range : List.of(byId, byTime)) {
        List<Result> found =
            compare(thaw, range, "5%% of the records, by %s%s".formatted(range.name, mode), 0);
        addBytes(
            "storage bytes for that",
            found,
            tableBytes * found.get(0).matches / records,
            "their share of the table",
            2);
      }
    }
  }

  /**
   * Thaw's code is warm, and its caches are empty. {@code limit} is 0 if the time has no target.
   */
  private List<Result> compare(ThawProcess thaw, Search search, String what, double limit) {
    for (int i = 0; i < WARM_UPS; i++) {
      throughThaw(thaw, search);
    }
    List<Result> ours = new ArrayList<>();
    List<Result> theirs = new ArrayList<>();
    RoundFigures.alternate(
        rig.rounds(),
        () -> ours.add(throughThaw(thaw, search)),
        () -> theirs.add(read(rig.kafka().bootstrap(), source, search.test)));
    if (Stream.concat(ours.stream(), theirs.stream()).map(Result::matches).distinct().count() > 1) {
      throw new IllegalStateException("Thaw found %s, and the consumer %s".formatted(ours, theirs));
    }
    RoundFigures thawMillis = RoundFigures.of(ours, Result::millis);
    RoundFigures peerMillis = RoundFigures.of(theirs, Result::millis);
    report.add(
        TABLE,
        new ReportRow(
            what + ": times sooner",
            thawMillis.as("%,.0f ms"),
            peerMillis.as("%,.0f ms") + ", " + PEER,
            peerMillis.over(thawMillis),
            limit == 0 ? RatioTarget.NONE : RatioTarget.atLeast(limit)));
    return ours;
  }

  private void addBytes(
      String what, List<Result> rounds, double peerBytes, String peer, double limit) {
    report.add(
        TABLE,
        new PeerComparison(
                RoundFigures.of(rounds, result -> result.storageBytes / 1e6),
                RoundFigures.constant(rounds.size(), peerBytes / 1e6))
            .finding(what, "%,.1f MB", peer, RatioTarget.atMost(limit)));
  }

  private Result throughThaw(ThawProcess thaw, Search search) {
    thaw.restart();
    Result result =
        read(
            thaw.bootstrap(),
            rig.kafka().topic(topicOf(search).name()),
            record -> {
              if (!search.test.test(record)) {
                throw new IllegalStateException(
                    "Thaw sent a record that does not match " + search.where);
              }
              return true;
            });
    return new Result(result.millis, result.matches, thaw.storageBytes());
  }

  /** The clock runs from the making of the consumer until it has reached the end. */
  private static Result read(
      String bootstrap, TestTopic topic, Predicate<ConsumerRecord<byte[], byte[]>> test) {
    long began = System.nanoTime();
    try (Consumer<byte[], byte[]> consumer = JavaReplay.consumer(bootstrap)) {
      consumer.assign(topic.partitions());
      consumer.seekToBeginning(topic.partitions());
      long matches = countToEnd(consumer, test);
      return new Result((System.nanoTime() - began) / 1e6, matches, 0);
    }
  }

  private static long countToEnd(
      Consumer<byte[], byte[]> consumer, Predicate<ConsumerRecord<byte[], byte[]>> test) {
    Map<TopicPartition, Long> ends = new HashMap<>(consumer.endOffsets(consumer.assignment()));
    long matches = 0;
    while (!ends.isEmpty()) {
      ConsumerRecords<byte[], byte[]> polled = consumer.poll(Duration.ofMinutes(1));
      if (polled.nextOffsets().isEmpty()) {
        throw new IllegalStateException("the consumer is stuck");
      }
      for (ConsumerRecord<byte[], byte[]> record : polled) {
        matches += test.test(record) ? 1 : 0;
      }
      polled
          .nextOffsets()
          .forEach(
              (partition, next) ->
                  ends.computeIfPresent(
                      partition, (same, end) -> next.offset() < end ? end : null));
    }
    return matches;
  }

  /** Counts what the broker sends to Thaw, on a link between the two, while records arrive. */
  private void tail() throws IOException {
    Search scattered = new Search("tail", "amount_cents < 10000", record -> true);
    int arriving = records / 20;
    ThawDeployment deployment = new ThawDeployment(rig);
    deployment.add(
        topicOf(scattered),
        "source: topic, from: %s, value: json, where: %s"
            .formatted(source.name(), scattered.where));
    deployment.reachKafkaAt("127.0.0.1:" + rig.kafka().relayPort());
    FilledTopic log =
        new FilledTopic(
            source, Workload.plain(records, PARTITIONS), new RecordChecksum(PARTITIONS));
    try (SlowLink link = new SlowLink(Map.of(rig.kafka().relayPort(), rig.kafka().relayedPort()));
        ThawProcess thaw = new ThawProcess(deployment)) {
      TestTopic filtered = rig.kafka().topic(topicOf(scattered).name());
      List<Consumer<byte[], byte[]>> consumers =
          Stream.generate(() -> JavaReplay.consumer(thaw.bootstrap())).limit(TAILERS).toList();
      for (Consumer<byte[], byte[]> consumer : consumers) {
        consumer.assign(filtered.partitions());
        consumer.seekToEnd(filtered.partitions());
        filtered.partitions().forEach(consumer::position);
      }
      double logBefore = log.bytesInKafka();
      double sentBefore = link.bytes();
      AtomicBoolean isProducing = new AtomicBoolean(true);
      List<CompletableFuture<Long>> counts =
          consumers.stream()
              .map(
                  consumer ->
                      CompletableFuture.supplyAsync(
                          () -> follow(consumer, isProducing), task -> new Thread(task).start()))
              .toList();
      produce(records, records + arriving);
      isProducing.set(false);
      if (counts.stream().map(CompletableFuture::join).distinct().count() > 1) {
        throw new IllegalStateException("the consumers got different records");
      }
      report.add(
          TABLE,
          new PeerComparison(
                  RoundFigures.constant(1, (link.bytes() - sentBefore) / 1e6),
                  RoundFigures.constant(1, (log.bytesInKafka() - logBefore) / 1e6))
              .finding(
                  "bytes from the broker while 20 consumers tail, in one round",
                  "%,.1f MB",
                  "what was produced",
                  RatioTarget.atMost(1.1)));
    }
  }

  private static long follow(Consumer<byte[], byte[]> consumer, AtomicBoolean isProducing) {
    try (consumer) {
      long count = 0;
      while (isProducing.get()) {
        count += consumer.poll(Duration.ofMillis(100)).count();
      }
      return count + Clients.readToEnd(consumer).size();
    }
  }

  private void produce(int from, int to) {
    SplittableRandom random = new SplittableRandom(to);
    try (Producer<byte[], byte[]> producer =
        Clients.producer(
            rig.kafka().bootstrap(), Map.of("batch.size", 256 * 1024, "linger.ms", 50))) {
      for (int id = from; id < to; id++) {
        producer.send(
            new ProducerRecord<>(
                source.name(),
                null,
                timeOf(id),
                key(id % (records / PER_KEY)),
                Workload.value(random, id)));
      }
    }
  }

  private TestTopic topicOf(Search search) {
    return new TestTopic(
        rig.kafka(), source.name() + "-" + search.name, Uuid.ZERO_UUID, PARTITIONS);
  }

  private long timeOf(long id) {
    return START - records + id;
  }

  /** Neighbouring records get keys that have nothing in common. */
  private static byte[] key(long customer) {
    return ("customer-" + Long.toHexString(new SplittableRandom(customer).nextLong() >>> 16))
        .getBytes(UTF_8);
  }

  /** It parses no further than the field, as a careful consumer would. */
  private static long field(ConsumerRecord<byte[], byte[]> record, String name) {
    try (JsonParser parser = JSON.createParser(record.value())) {
      parser.nextToken();
      while (!name.equals(parser.nextFieldName())) {
        parser.nextToken();
      }
      return parser.nextLongValue(-1);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
