package dev.thaw.storage.replay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.thaw.codec.RegistrySettings;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.storage.Lake;
import dev.thaw.storage.replay.settings.ReadSettings;
import dev.thaw.storage.replay.settings.RebuildSettings;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.table.layout.LayoutSettings;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Rebuilt records are cached by all that decides their bytes. */
class RebuildCacheTest {
  private static final byte[] SCHEMA =
      """
      {"id": 7, "version": 1, "subject": "events-value", "schema": "\\"long\\""}\
      """
          .getBytes(UTF_8);

  @Test
  void aChangedPrefixSettingIsNotAnsweredFromTheCache(@TempDir Path folder) throws IOException {
    HttpServer registry =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    registry.createContext(
        "/",
        call -> {
          call.sendResponseHeaders(200, SCHEMA.length);
          call.getResponseBody().write(SCHEMA);
          call.close();
        });
    registry.start();
    URI url = URI.create("http://127.0.0.1:" + registry.getAddress().getPort());
    try (Lake lake = new Lake(folder)) {
      lake.create(
              "n long, _kafka_metadata_topic string, _kafka_metadata_partition int,"
                  + " _kafka_metadata_offset long, _kafka_metadata_timestamp long")
          .append(
              List.of(
                  Map.of(
                      "n",
                      1L,
                      "_kafka_metadata_topic",
                      "events",
                      "_kafka_metadata_partition",
                      0,
                      "_kafka_metadata_offset",
                      0L,
                      "_kafka_metadata_timestamp",
                      1L)));
      RegistrySettings settings = new RegistrySettings(url, Optional.empty(), Optional.empty());
      ReplayService replay =
          lake.history(32 << 20, 1 << 30, ContentsReaderFactory.readOnly(Optional.of(settings)));

      assertThat(value(replay, true)).containsExactly(0, 0, 0, 0, 7, 2);
      assertThat(value(replay, false)).containsExactly(2);
    } finally {
      registry.stop(0);
    }
  }

  private static byte[] value(ReplayService replay, boolean prefix) {
    RebuildSettings.PayloadRule avro =
        new RebuildSettings.PayloadRule(
            Optional.of(PayloadFormat.AVRO),
            Optional.empty(),
            OptionalInt.empty(),
            Optional.empty(),
            List.of("n"),
            prefix);
    ReadSettings read =
        new ReadSettings(
            LayoutSettings.DETECT,
            Optional.of(new RebuildSettings(Optional.empty(), Optional.of(avro))),
            false);
    ReplaySnapshot snapshot =
        Lake.view(replay, new TableBinding("events", Lake.ID, read, Optional.empty()));
    return Utils.toArray(requireNonNull(Lake.replay(snapshot).get(0).value()));
  }
}
