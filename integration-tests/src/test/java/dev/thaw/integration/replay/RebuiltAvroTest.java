package dev.thaw.integration.replay;

import static dev.thaw.testkit.LakeTable.row;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.thaw.integration.support.EndToEnd;
import dev.thaw.testkit.Apicurio;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestSchemas;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.io.DecoderFactory;
import org.apache.iceberg.types.Types;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Records that are rebuilt in the registry's wire format, against a real registry. */
@Tag("external")
class RebuiltAvroTest extends EndToEnd {
  private static final ObjectMapper JSON = new ObjectMapper();

  @AutoClose private static Apicurio apicurio;
  private static URI api;

  @BeforeAll
  static void startRegistry() throws IOException {
    apicurio = new Apicurio();
    api = apicurio.api();
  }

  @BeforeEach
  void useRegistry() {
    thaw.with("schema-registry: {url: '%s'}".formatted(api));
  }

  @Test
  void coldRecordsHaveTheSubjectsSchemasAsHotOnesDo() throws Exception {
    TestTopic topic = kafka.newTopic("orders", 1);
    int key = register(topic.name() + "-key", "\"long\"");
    int value =
        register(
            topic.name() + "-value",
            """
            {"type": "record", "name": "Order", "fields": [
              {"name": "state", "type": {"type": "enum", "name": "State", "symbols": ["NEW", "PAID"]}}, {"name": "order_id", "type": "long"}]}\
            """);
    // In Avro, a small number is one byte of twice its value.
    topic.send(
        range(0, 4).stream()
            .map(
                id ->
                    new ProducerRecord<>(
                        topic.name(), 0, 5L, framed(key, 2 * id), framed(value, 2, 2 * id)))
            .toList());
    List<SeenRecord> produced = topic.read();
    LakeTable.create(
            thaw.newCatalog(),
            "lake.orders",
            TestSchemas.of(
                "order_id long, state string, kafka_partition int, kafka_offset long,"
                    + " kafka_timestamp long"))
        .append(
            range(0, 4).stream()
                .map(
                    id ->
                        row(
                            "order_id",
                            id,
                            "state",
                            "PAID",
                            "kafka_partition",
                            0,
                            "kafka_offset",
                            id,
                            "kafka_timestamp",
                            5L))
                .toList());

    thaw.topic(topic.deleteBefore(2), "table: lake.orders, rebuild: {value: avro, key: [order_id]}")
        .start();

    assertThat(thaw.read(topic)).isEqualTo(produced);
  }

  @Test
  void aTableTopicRegistersItsSchemaAndEachOffsetKeepsTheOneThatItHad() throws Exception {
    String name = "table-" + UUID.randomUUID();
    LakeTable table = LakeTable.create(thaw.newCatalog(), "lake.things", TestSchemas.of("id long"));
    table.append(List.of(row("id", 1L)));
    thaw.entry(
            "name: %s, source: table, table: lake.things, rebuild: {value: avro}".formatted(name))
        .start();
    TestTopic topic = kafka.topic(name);
    SeenRecord first = thaw.read(topic).get(0);
    thaw.close();

    table.table().updateSchema().addColumn("note", Types.StringType.get()).commit();
    table.append(List.of(row("id", 2L, "note", "new")));
    List<SeenRecord> records = thaw.start().read(topic);

    assertThat(records).hasSize(2).startsWith(first);
    assertThat(List.of(deserialize(records.get(0)), deserialize(records.get(1))))
        .containsExactly("{\"id\": 1}", "{\"id\": 2, \"note\": \"new\"}");
  }

  private static String deserialize(SeenRecord record) throws Exception {
    ByteBuffer value = record.value();
    Schema schema =
        new Schema.Parser()
            .parse(
                call(HttpRequest.newBuilder(URI.create(api + "/schemas/ids/" + value.getInt(1))))
                    .get("schema")
                    .asText());
    return new GenericDatumReader<>(schema)
        .read(
            null,
            DecoderFactory.get()
                .binaryDecoder(Utils.toArray(value), 5, value.remaining() - 5, null))
        .toString();
  }

  private static byte[] framed(int schemaId, long... bytes) {
    ByteBuffer buffer = ByteBuffer.allocate(5 + bytes.length).put((byte) 0).putInt(schemaId);
    Arrays.stream(bytes).forEach(each -> buffer.put((byte) each));
    return buffer.array();
  }

  private static int register(String subject, String schema) throws Exception {
    return call(HttpRequest.newBuilder(URI.create(api + "/subjects/" + subject + "/versions"))
            .header("Content-Type", "application/json")
            .POST(
                HttpRequest.BodyPublishers.ofString(
                    JSON.writeValueAsString(Map.of("schema", schema)))))
        .get("id")
        .asInt();
  }

  private static JsonNode call(HttpRequest.Builder request) throws Exception {
    return JSON.readTree(
        HttpClient.newHttpClient()
            .send(request.build(), HttpResponse.BodyHandlers.ofString())
            .body());
  }
}
