package dev.thaw.integration.replay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.Requests;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.storage.kafka.CodecProbe;
import dev.thaw.storage.record.BatchCodec;
import dev.thaw.storage.record.Range;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.KafkaSocket;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.requests.FetchResponse;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which codec a cold batch has, for which client. */
class CompressionTest extends EndToEnd {
  private static final int RECORDS = 500;

  @ParameterizedTest
  @ValueSource(strings = {"none", "gzip", "snappy", "lz4", "zstd"})
  void byDefaultARemoteClientGetsTheProducersCodecEvenWhenKafkaIsEmptyAndALocalOneNone(String codec)
      throws IOException {
    TestTopic topic = served(produce(kafka.newTopic("packed", 1), codec));

    try (KafkaSocket remote = remoteWire();
        KafkaSocket local = thaw.wire()) {
      assertThat(codecs(remote, topic, Requests.FETCH_LATEST)).containsOnly(codec);
      assertThat(codecs(local, topic, Requests.FETCH_LATEST)).containsOnly("none");
    }
  }

  @Test
  void theArchiveFollowsProducersThatChangeTheirCodec() throws IOException {
    TestTopic topic = produce(kafka.newTopic("changed", 1), "zstd");
    thaw.topic(topic, TestThaw.TRIM).archive();
    produce(topic, "none");
    thaw.archive().start();

    try (KafkaSocket remote = remoteWire()) {
      assertThat(codecs(remote, topic, Requests.FETCH_LATEST)).containsOnly("none");
    }
  }

  @Test
  void forATableThatDoesNotSayTheLogIsLookedAtWithThawsOwnLogin() throws IOException {
    TestTopic topic = kafka.newTopic("unsaid", 1).append(RECORDS);
    thaw.topic(topic, TestThaw.TRIM).archive().start();
    produce(topic, "lz4");

    try (KafkaSocket remote = remoteWire()) {
      assertThat(codecs(remote, topic, Requests.FETCH_LATEST)).containsOnly("lz4");
    }
    Map<String, Object> login = new HashMap<>(KafkaCluster.login("thaw"));
    login.put("bootstrap.servers", kafka.saslBootstrap());
    try (Admin admin = Admin.create(login)) {
      assertThat(
              new CodecProbe(admin, login).of(topic.partition(0), new Range(RECORDS, 2 * RECORDS)))
          .contains(BatchCodec.LZ4);
    }
  }

  @Test
  void aClientThatShowsThatItLacksTheProducersCodecGetsGzip() throws IOException {
    TestTopic topic = produce(kafka.newTopic("same", 1), "zstd");
    thaw.topic(topic, "compression: zstd, " + TestThaw.TRIM).archive().start();

    try (KafkaSocket wire = thaw.wire()) {
      assertThat(codecs(wire, topic, 10)).containsOnly("zstd");
      assertThat(codecs(wire, topic, 9)).containsOnly("gzip");
      assertThat(codecs(wire.clientId("kafkajs"), topic, 11)).containsOnly("gzip");
      assertThat(codecs(wire.clientId("kafka-python-2.2.3"), topic, 11)).containsOnly("gzip");
    }
  }

  @Test
  void anotherCodecThanTheProducersGoesOnlyToAClientThatShowsThatItHasIt() throws IOException {
    TestTopic topic = kafka.newTopic("chosen", 1).append(RECORDS);
    List<SeenRecord> records = topic.read();
    thaw.topic(topic, "compression: zstd, " + TestThaw.TRIM).archive().start();

    try (KafkaSocket wire = thaw.wire()) {
      assertThat(codecs(wire, topic, 12)).containsOnly("gzip");
      assertThat(codecs(wire, topic, 13)).containsOnly("zstd");
      assertThat(codecs(named(wire, "librdkafka"), topic, 11)).containsOnly("zstd");
      assertThat(codecs(wire, topic, 9)).containsOnly("gzip");
      assertThat(codecs(named(wire, "kafka-python"), topic, 13)).containsOnly("gzip");
    }
    assertThat(thaw.read(topic)).isEqualTo(records);
  }

  private static KafkaSocket named(KafkaSocket wire, String software) throws IOException {
    wire.call(
        new ApiVersionsRequestData().setClientSoftwareName(software).setClientSoftwareVersion("1"),
        3,
        new ApiVersionsResponseData());
    return wire;
  }

  /** To Thaw, any other loopback address than 127.0.0.1 is a client elsewhere. */
  private KafkaSocket remoteWire() throws IOException {
    return new KafkaSocket(
        new Socket(
            InetAddress.getLoopbackAddress(),
            thaw.brokerPort(1),
            InetAddress.getByAddress(new byte[] {127, 0, 0, 2}),
            0));
  }

  private TestTopic produce(TestTopic topic, String codec) {
    try (Producer<byte[], byte[]> producer =
        Clients.producer(kafka.bootstrap(), Map.of("compression.type", codec))) {
      Clients.send(
          producer,
          IntStream.range(0, RECORDS)
              .mapToObj(i -> topic.record(0, i, ("value " + i).getBytes(UTF_8)))
              .toList());
    }
    return topic;
  }

  private static List<String> codecs(KafkaSocket wire, TestTopic topic, int version)
      throws IOException {
    FetchResponseData.PartitionData data =
        Requests.partitions(wire.call(Requests.fetch(topic, 0), version, new FetchResponseData()))
            .get(0);
    assertThat(Requests.offsets(data)).startsWith(range(0, RECORDS).toArray(Long[]::new));
    List<String> codecs = new ArrayList<>();
    FetchResponse.recordsOrFail(data)
        .batches()
        .forEach(batch -> codecs.add(batch.compressionType().name));
    return codecs;
  }
}
