package dev.thaw.storage.archive.copy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.storage.ArchiveFixture;
import dev.thaw.storage.Settings;
import dev.thaw.storage.TestTable;
import dev.thaw.storage.inspect.ArchiveVerifier;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.parquet.ParquetFile;
import dev.thaw.storage.table.parquet.RowGroup;
import dev.thaw.testkit.RawHeaders;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A header's key comes back with the bytes that it had, whether or not they are UTF-8. */
class HeaderKeysTest extends ArchiveFixture {
  private static final String KEY_BYTES = "kafka_headers.element.key_bytes";
  private static final Settings JSON = KEEP.columns(ColumnSettings.ofValue(PayloadFormat.JSON));

  /** "größe" in Latin-1. */
  private static final String LATIN = "6772f6df65=01";

  /** An empty key, a repeated one, null and empty values, NUL, a real U+FFFD, and an emoji. */
  private static final List<String> TEXT =
      List.of("=01", "", "68=01", "68", "68=", "68=01", "00=00", "efbfbd=02", "f09f9880=ff");

  /**
   * Overlong forms, surrogates, a cut-off form, one beyond Unicode, and a real U+FFFD beside it.
   */
  private static final List<String> NOT_TEXT =
      List.of(
          "c080=01",
          "e080af",
          "eda080=",
          "68=01",
          "eda0bdedb880=02",
          "f09f98=03",
          "f4908080=04",
          "efbfbdff=05",
          "fe=06",
          "ff=06",
          "ff=06",
          "efbfbd=06",
          "");

  private final List<List<String>> sent = new ArrayList<>();

  @Test
  void textKeysLeaveATableAtLayoutOne() {
    send(TEXT);
    archive(KEEP);

    assertThat(RawHeaders.of(replay())).isEqualTo(sent);
    assertThat(table().properties()).containsEntry("thaw.layout-version", "1");
    assertThat(table().schema().asStruct()).isEqualTo(ThawLayout.SCHEMA.asStruct());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theTunedReaderGivesTheBytesOfFilesOldAndNew(boolean typed) {
    sendAllKinds();
    assertThat(RawHeaders.of(topic.read())).isEqualTo(sent);
    archive(typed ? JSON : KEEP);
    send(TEXT);
    archive(typed ? JSON : KEEP);

    assertThat(RawHeaders.of(replay())).isEqualTo(sent);
    assertThat(table().properties()).containsEntry("thaw.layout-version", "2");
    Table table = table();
    assertThat(files())
        .hasSize(3)
        .flatMap(
            file -> ParquetFile.open(table.io(), file.file(), ThawLayout.bind(table)).rowGroups())
        .allMatch(RowGroup::isDecodable);
  }

  @Test
  void sqlSeesTextAndOnlyWhereThatFallsShortTheBytes() {
    send(List.of(LATIN, "68"));
    archive(KEEP);

    assertThat((List<?>) rows().get(0).getField(ThawLayout.HEADERS))
        .map(Record.class::cast)
        .extracting(header -> header.getField("key"), header -> header.getField("key_bytes"))
        .containsExactly(
            tuple("gr\uFFFD\uFFFDe", ByteBuffer.wrap("größe".getBytes(ISO_8859_1))),
            tuple("h", null));
  }

  @Test
  void theGenericReaderAndErasureKeepTheBytes() {
    sendAllKinds();
    archive(KEEP);
    TestTable.deleteOffsets(table(), List.of(2L));
    sent.remove(2);
    assertThat(RawHeaders.of(replay())).isEqualTo(sent);

    archive(KEEP);

    assertThat(files()).allMatch(file -> file.deletes().isEmpty());
    assertThat(RawHeaders.of(replay())).isEqualTo(sent);
  }

  @Test
  void compactionAndRetypingKeepTheBytes() {
    smallCommits(9, () -> sent.add(List.of()));
    sendAllKinds();
    archive(KEEP);
    assertThat(files()).hasSize(1);
    assertThat(RawHeaders.of(replay())).isEqualTo(sent);

    archiver(real).retype(JSON.of(topic), Optional.empty()).run((done, total) -> {});

    assertThat(rows()).allMatch(row -> row.getField("n") != null);
    assertThat(RawHeaders.of(replay())).isEqualTo(sent);
  }

  @Test
  void anArchiverWhoseTableGetsTheFieldFromAnotherUsesThatOne() {
    archive(KEEP);
    send(List.of(LATIN));
    catalog.aroundNextCommit(
        commit -> {
          archiveWith(real, JSON);
          send(NOT_TEXT);
          commit.run();
        });
    archive(KEEP);
    archive(KEEP);

    assertThat(RawHeaders.of(replay())).isEqualTo(sent);
  }

  @Test
  void theFieldFollowsRenamesAndIsMissedIfDropped() {
    archive(KEEP);
    table().updateSchema().renameColumn(ThawLayout.HEADERS, "notes").commit();
    send(List.of(LATIN));
    archive(KEEP);
    table().updateSchema().renameColumn("notes.element.key_bytes", "exact").commit();
    send(NOT_TEXT);
    archive(KEEP);
    assertThat(RawHeaders.of(replay())).isEqualTo(sent);

    table().updateSchema().deleteColumn("notes.element.exact").commit();

    assertThatThrownBy(this::replay).hasStackTraceContaining(KEY_BYTES);
  }

  @Test
  void verifyNoticesOtherBytesThatReadAsTheSameText() throws IOException {
    send(List.of("fe"));
    send(List.of("fe"));
    send(List.of("fe"));
    archive(KEEP);
    TestTable.rewrite(
        table(),
        FileFormat.PARQUET,
        row -> {
          Record header = (Record) ((List<?>) row.getField(ThawLayout.HEADERS)).get(0);
          if (row.getField(ThawLayout.OFFSET).equals(1L)) {
            header.setField("key_bytes", ByteBuffer.wrap(new byte[] {(byte) 0xff}));
          } else if (row.getField(ThawLayout.OFFSET).equals(2L)) {
            header.setField("key_bytes", null);
          }
          return true;
        },
        true);

    try (ReplayService history = history();
        TopicReader reader = archiver(real).newReader()) {
      assertThat(
              new ArchiveVerifier(open(real), history.track(TestTable.SOURCE), reader)
                  .run((done, total) -> {})
                  .faults())
          .containsExactly(
              "partition 0: another list of headers in the table than in Kafka: offsets 1, 2");
    }
  }

  private void sendAllKinds() {
    List.of(TEXT, List.of(LATIN), TEXT, List.<String>of(), NOT_TEXT, TEXT).forEach(this::send);
  }

  private void send(List<String> headers) {
    RawHeaders.send(topic, clock.millis(), "{\"n\":1}", headers);
    sent.add(headers);
  }
}
