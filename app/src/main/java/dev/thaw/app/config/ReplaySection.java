package dev.thaw.app.config;

import dev.thaw.proxy.route.served.ColdReadQuota;
import dev.thaw.storage.replay.settings.ReplaySettings;
import java.time.Duration;
import java.util.Optional;

/** Reads {@code replay:}. */
final class ReplaySection {
  private final YamlBlock replay;

  ReplaySection(YamlBlock root) {
    replay =
        root.mapping(
            "replay",
            "memory",
            "spill-folder",
            "spill-limit",
            "refresh-every",
            "plan-folder",
            "max-reads",
            "client-bytes-per-second");
  }

  /** By default, plans are kept beside the scratch files. */
  ReplaySettings settings(Optional<String> scratch) {
    ReplaySettings defaults = ReplaySettings.defaults();
    return new ReplaySettings(
        replay.get("memory", ReplaySection::memory, defaults.memory()),
        replay.get("spill-folder", YamlValue::toPath, defaults.spillFolder()),
        replay.get("spill-limit", size -> size.size(0, Long.MAX_VALUE), defaults.spillLimit()),
        replay.get(
            "refresh-every",
            time -> time.duration(Duration.ofMillis(100)),
            defaults.refreshEvery()),
        replay.get("plan-folder").map(CatalogSection::absoluteFolder).or(() -> scratch));
  }

  ColdReadQuota.Limits limits() {
    return new ColdReadQuota.Limits(
        replay.get("max-reads", value -> (int) value.count(1, 10_000), 512),
        replay.get("client-bytes-per-second").map(value -> value.size(64 << 10, Long.MAX_VALUE)));
  }

  private static long memory(YamlValue value) {
    long bytes = value.size(ReplaySettings.MIN_MEMORY, Long.MAX_VALUE);
    long jvmMemory = Runtime.getRuntime().maxMemory();
    if (bytes > jvmMemory / 2) {
      throw value.error(
          "is more than half of the JVM's %d MiB. Raise -Xmx in JAVA_OPTS"
              .formatted(jvmMemory >> 20));
    }
    return bytes;
  }
}
