package dev.thaw.storage.archive.latest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.PayloadSettings;
import dev.thaw.storage.ArchiveFixture;
import dev.thaw.storage.Settings;
import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.latest.LatestSettings;
import dev.thaw.storage.latest.LatestState;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Types;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AfterEach;

/** A topic of three partitions, whose keys and values are JSON, with its latest rows. */
abstract class LatestFixture extends ArchiveFixture {
  static final TableIdentifier LATEST = LatestSettings.of(ID, List.of()).table();
  static final Set<Integer> ALL = Set.of(0, 1, 2);
  static final ColumnSettings JSON =
      new ColumnSettings(
          PayloadSettings.of(PayloadFormat.JSON),
          PayloadSettings.of(PayloadFormat.JSON),
          List.of());

  Settings settings = KEEP.columns(JSON);
  List<String> key = List.of();
  long time = System.currentTimeMillis() - 60_000;
  private final List<ProducerRecord<byte[], byte[]>> unsent = new ArrayList<>();
  private final List<LatestKeeper> keepers = new ArrayList<>();

  LatestFixture() {
    topic = kafka.newTopic("latest", ALL.size());
  }

  @AfterEach
  void closeKeepers() {
    keepers.forEach(LatestKeeper::close);
  }

  /** Each record is a millisecond after the one before. It is sent with the next archiving. */
  ProducerRecord<byte[], byte[]> put(int partition, String recordKey, String value) {
    unsent.add(
        new ProducerRecord<>(topic.name(), partition, ++time, bytes(recordKey), bytes(value)));
    return unsent.get(unsent.size() - 1);
  }

  static byte[] bytes(String json) {
    return json == null ? null : json.replace('\'', '"').getBytes(UTF_8);
  }

  void send() {
    topic.send(unsent);
    unsent.clear();
  }

  void archive() {
    send();
    assertThat(archive(settings).faults()).isEmpty();
  }

  /** Archives, and updates the rows as a process that has just started. */
  void update() {
    archive();
    keeper(Long.MAX_VALUE).finish();
  }

  LatestKeeper keeper(long minShared) {
    return keeper(catalog, minShared);
  }

  LatestKeeper keeper(Catalog through, long minShared) {
    ArchivedTopic plain = settings.of(topic);
    ArchivedTopic kept =
        new ArchivedTopic(
            plain.name(),
            ID,
            Optional.empty(),
            plain.settings(),
            plain.columns(),
            true,
            Optional.of(LatestSettings.of(ID, key)));
    keepers.add(
        new LatestKeeper(archiver(through), kept, new ArchiverContext.Listener() {}, minShared));
    return keepers.get(keepers.size() - 1);
  }

  Table latest() {
    return real.loadTable(LATEST);
  }

  LatestState state() {
    return LatestState.of(latest()).orElseThrow();
  }

  /** Some columns of each row as text, by Iceberg's own reader. */
  List<String> select(String... columns) {
    try (CloseableIterable<Record> rows = IcebergGenerics.read(latest()).build()) {
      return StreamSupport.stream(rows.spliterator(), false)
          .map(
              row ->
                  Stream.of(columns)
                      .map(row::getField)
                      .map(cell -> cell instanceof ByteBuffer bytes ? Utils.utf8(bytes) : cell)
                      .map(String::valueOf)
                      .collect(joining(" ")))
          .sorted()
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  List<String> columns() {
    return latest().schema().columns().stream().map(Types.NestedField::name).toList();
  }

  long total(String summaryKey) {
    return Long.parseLong(latest().currentSnapshot().summary().get(summaryKey));
  }
}
