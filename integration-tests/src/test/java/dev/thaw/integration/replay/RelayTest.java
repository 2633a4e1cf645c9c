package dev.thaw.integration.replay;

import static dev.thaw.testkit.KafkaCluster.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.thaw.integration.support.EditedBroker;
import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.Requests;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.CapturedLogs;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaSocket;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.Test;

/** Everything but history works as it does directly, and a bad client harms only itself. */
class RelayTest extends EndToEnd {
  @Test
  void transactionsGroupsAndAdminCallsWork() throws IOException {
    thaw.start();
    TestTopic topic = kafka.newTopic("relay", 1);
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", thaw.bootstrap()));
        var producer =
            Clients.producer(thaw.bootstrap(), Map.of("transactional.id", topic.name()));
        var consumer =
            Clients.consumer(
                thaw.bootstrap(),
                Map.of("group.id", topic.name(), "auto.offset.reset", "earliest"))) {
      producer.initTransactions();
      producer.beginTransaction();
      Clients.send(producer, List.of(topic.record(0, 1, new byte[1])));
      producer.abortTransaction();
      producer.beginTransaction();
      Clients.send(producer, List.of(topic.record(0, 2, new byte[8 << 20])));
      producer.commitTransaction();

      consumer.subscribe(List.of(topic.name()));
      assertThat(Clients.pollUntil(consumer, records -> !records.isEmpty()))
          .isEqualTo(topic.read())
          .hasSize(1);
      producer.beginTransaction();
      producer.sendOffsetsToTransaction(
          Map.of(topic.partition(0), new OffsetAndMetadata(3)), consumer.groupMetadata());
      producer.commitTransaction();
      assertThat(consumer.committed(Set.of(topic.partition(0))).get(topic.partition(0)).offset())
          .isEqualTo(3);

      get(admin.createPartitions(Map.of(topic.name(), NewPartitions.increaseTo(2))).all());
      assertThat(get(admin.describeCluster().nodes()))
          .extracting(Node::port)
          .containsExactly(thaw.brokerPort(1));
      assertThat(
              get(admin.describeConsumerGroups(List.of(topic.name())).all())
                  .get(topic.name())
                  .members())
          .hasSize(1);
      assertThat(get(admin.describeLogDirs(List.of(1)).allDescriptions())).containsKey(1);
    }
    assertThat(thaw.http("/healthz")).isEqualTo("ok\n");
  }

  @Test
  void produceWithAcksZeroIsStoredAndHasNoReplyInEveryVersion() throws IOException {
    thaw.start();
    TestTopic topic = kafka.newTopic("acks", 1);
    try (KafkaSocket wire = thaw.wire()) {
      for (short version : ApiKeys.PRODUCE.allVersions()) {
        wire.send(Requests.produce(topic, 0, new SimpleRecord(1L, new byte[1])), version);
        assertThat(wire.call(new MetadataRequestData(), 12, new MetadataResponseData()).brokers())
            .hasSize(1);
      }
      wire.send(Requests.produce(topic, 0, new SimpleRecord(1L, new byte[4 << 20])), 9);
    }
    await()
        .alias("also the one sent just before hanging up")
        .until(() -> topic.ends().get(0) == ApiKeys.PRODUCE.allVersions().size() + 1);
  }

  @Test
  void aTooNewApiVersionsRequestIsAnsweredInVersionZeroAndInItsTurn() throws IOException {
    thaw.start();
    try (KafkaSocket wire = thaw.wire()) {
      wire.send(Requests.fetch(kafka.newTopic("waiting", 1), 0).setMaxWaitMs(200), 12);
      wire.sendFrame(HexFormat.of().parseHex("0012007f0000002affff00"));

      wire.receive(new FetchResponseData());
      ByteBuffer reply = ByteBuffer.wrap(wire.receiveFrame());
      assertThat(reply.getInt()).isEqualTo(42);
      ApiVersionsResponseData body =
          new ApiVersionsResponseData(new ByteBufferAccessor(reply), (short) 0);
      assertThat(Errors.forCode(body.errorCode())).isEqualTo(Errors.UNSUPPORTED_VERSION);
      assertThat(
              wire.call(new ApiVersionsRequestData(), 0, new ApiVersionsResponseData())
                  .apiKeys()
                  .find(ApiKeys.PRODUCE.id)
                  .minVersion())
          .isZero();
    }
  }

  @Test
  void aBrokerThatIsOneVersionAheadIsOfferedInTheCommonRange() throws IOException {
    try (EditedBroker newer = EditedBroker.newer(kafka.port(1))) {
      thaw.kafka("127.0.0.1:" + newer.port(), Map.of()).start();
      try (KafkaSocket direct = new KafkaSocket(newer.port());
          KafkaSocket wire = new KafkaSocket(thaw.port)) {
        assertThat(
                direct
                    .call(new ApiVersionsRequestData(), 0, new ApiVersionsResponseData())
                    .apiKeys())
            .allMatch(api -> api.maxVersion() > ApiKeys.forId(api.apiKey()).latestVersion(true));
        assertThat(
                wire.call(new ApiVersionsRequestData(), 0, new ApiVersionsResponseData()).apiKeys())
            .hasSizeGreaterThan(50)
            .allMatch(api -> api.maxVersion() == ApiKeys.forId(api.apiKey()).latestVersion(true));
      }
      TestTopic topic = kafka.newTopic("newer", 1).append(3);
      try (var consumer =
          Clients.consumer(
              thaw.bootstrap(),
              Map.of("group.id", topic.name(), "auto.offset.reset", "earliest"))) {
        consumer.subscribe(List.of(topic.name()));
        assertThat(Clients.pollUntil(consumer, records -> records.size() >= 3)).hasSize(3);
      }
    }
  }

  @Test
  void aMalformedOrOversizeFrameClosesItsConnectionAndNoOther() throws IOException {
    TestTopic topic = served(kafka.newTopic("bystander", 1).append(3));
    List<String> frames =
        List.of(
            "01400001", // a byte over the limit, with no body yet
            "ffffffff",
            "00000000",
            HexFormat.of().formatHex("GET / HTTP/1.1\r\n\r\n".getBytes(UTF_8)),
            "001000007fff0000", // an unknown API key, with most of the frame still to come
            "0000000e0001000b00000001ffff00000000", // a Fetch that is cut short
            "0000000a0000000900000001ffff", // the same for Produce
            "0000000e0003000100000001ffff7fffffff"); // Metadata for two billion topics
    try (KafkaSocket bystander = thaw.wire()) {
      for (String frame : frames) {
        try (KafkaSocket wire = thaw.wire()) {
          wire.sendBytes(HexFormat.of().parseHex(frame));
          assertThat(wire.isHungUp()).as(frame).isTrue();
        }
        assertThat(Requests.offsets(Requests.callOne(bystander, Requests.fetch(topic, 0))))
            .hasSize(3);
      }
    }
  }

  @Test
  void deleteRecordsIsRefusedOnlyWhereThereIsHistory() {
    TestTopic kept = kafka.newTopic("kept", 1).append(5);
    TestTopic hotOnly = kafka.newTopic("hot-only", 1).append(5);
    TestTopic unlisted = kafka.newTopic("unlisted", 1).append(5);
    thaw.topic(kept, TestThaw.KEEP)
        .topic(hotOnly, "delete-records: hot-only, " + TestThaw.KEEP)
        .archive()
        .start();

    try (Admin admin = Admin.create(Map.of("bootstrap.servers", thaw.bootstrap()));
        CapturedLogs logs = CapturedLogs.ofThaw()) {
      var results =
          admin
              .deleteRecords(
                  Stream.of(kept, hotOnly, unlisted)
                      .collect(
                          Collectors.toMap(
                              topic -> topic.partition(0),
                              topic -> RecordsToDelete.beforeOffset(5))))
              .lowWatermarks();

      assertThatThrownBy(() -> get(results.get(kept.partition(0))))
          .hasCauseInstanceOf(PolicyViolationException.class);
      assertThat(get(results.get(hotOnly.partition(0))).lowWatermark()).isEqualTo(5);
      assertThat(get(results.get(unlisted.partition(0))).lowWatermark()).isEqualTo(5);
      assertThat(logs.lines())
          .anyMatch(line -> line.contains("DeleteRecords") && line.contains(kept.name()));
    }
    assertThat(kept.starts()).containsExactly(0L);
    assertThat(thaw.read(hotOnly)).hasSize(5);
    assertThat(thaw.read(unlisted)).isEmpty();
  }
}
