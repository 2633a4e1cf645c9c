package dev.thaw.storage.table.index;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.ThrottledLog;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.threads.DaemonThreads;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.function.Supplier;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.util.LocationUtil;
import org.jspecify.annotations.Nullable;

/**
 * Keeps what was learnt from tables' manifests and data files, in a folder outside every table, so
 * that a restart or another replica need not learn it again. It is thread-safe.
 *
 * <p>Nothing depends on it. Each object is about files that never change, and has a checksum and
 * its own name inside. One that is missing or fails those checks is made again. Writes happen in
 * the background, and the last writer wins.
 */
public final class PlanStore implements AutoCloseable {

  /** The name has a dot, which no namespace in a config can have. The number is the format. */
  private static final String FOLDER = "/thaw.plans/1/";

  private static final int MAX_PENDING = 1024;
  private static final int MAX_BYTES = 256 << 20;
  private static final Duration BETWEEN_WRITES = Duration.ofSeconds(10);

  /** Storage that refuses may do so slowly, and a replay must not pay for that again and again. */
  private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMinutes(1);

  private static final ObjectMapper JSON =
      new ObjectMapper()
          .setVisibility(PropertyAccessor.IS_GETTER, JsonAutoDetect.Visibility.NONE)
          .enable(
              DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES,
              DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES);

  public static final PlanStore NONE =
      new PlanStore(
          Optional.empty(),
          () -> {
            throw new IllegalStateException("no folder for plans");
          },
          false);

  private final ThrottledLog log = new ThrottledLog(PlanStore.class, Duration.ofHours(1));
  private final Optional<String> folder;
  private final Supplier<FileIO> open;
  private final boolean mayWrite;
  private final ScheduledThreadPoolExecutor writer =
      new ScheduledThreadPoolExecutor(1, new DaemonThreads("thaw-plans"));
  private final Map<String, Runnable> pending = new ConcurrentHashMap<>();
  private final Map<String, Boolean> justWritten =
      Caffeine.newBuilder()
          .maximumSize(MAX_PENDING)
          .expireAfterWrite(BETWEEN_WRITES)
          .<String, Boolean>build()
          .asMap();
  private volatile long readAgainAt = System.nanoTime();
  private @Nullable FileIO io;

  public PlanStore(Optional<String> parent, Supplier<FileIO> open, boolean mayWrite) {
    this.folder = parent.map(path -> LocationUtil.stripTrailingSlash(path) + FOLDER);
    this.open = open;
    this.mayWrite = mayWrite && parent.isPresent();
    writer.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
  }

  /** Names a table's plans by all that decides where its rows belong. */
  public static String prefix(Table table, TableLayout layout) {
    TableLayout positions = layout.positionsOnly();
    String mapping = table.properties().get(TableProperties.DEFAULT_NAME_MAPPING);
    NameMapping names = mapping == null ? NameMapping.empty() : NameMappingParser.fromJson(mapping);
    List<Set<String>> mapped =
        Stream.concat(
                positions.fieldIds().values().stream(),
                positions.topic().map(TableLayout.Topic::column).stream())
            .flatMap(id -> Stream.ofNullable(names.find(id)))
            .<Set<String>>map(field -> new TreeSet<>(field.names()))
            .toList();
    return table.uuid()
        + "/"
        + digest(
            List.of(
                    positions.fieldIds(),
                    positions.ticksPerMilli(),
                    positions.topic(),
                    layout.form(),
                    mapped)
                .toString())
        + "/";
  }

  public static String digest(String text) {
    return UUID.nameUUIDFromBytes(text.getBytes(UTF_8)).toString();
  }

  /** Blocks. Returns nothing if the object is missing, damaged or out of reach. */
  public <T> Optional<T> read(String name, Class<T> type) {
    InputFile file = find(name).orElse(null);
    if (file == null) {
      return Optional.empty();
    }
    // Reading to the end checks gzip's checksum.
    try (InputStream stored = file.newStream();
        InputStream in = new GZIPInputStream(stored, 64 * 1024)) {
      byte[] bytes = in.readNBytes(MAX_BYTES);
      byte[] label = label(name);
      if (in.read() >= 0 || !Arrays.equals(bytes, 0, label.length, label, 0, label.length)) {
        throw new IOException("it is not the plan that its name says");
      }
      return Optional.of(JSON.readValue(bytes, label.length, bytes.length - label.length, type));
    } catch (IOException | RuntimeException e) {
      log.warn(
          "damaged",
          "Cannot use the stored plan {}, and will make it again: {}",
          file.location(),
          ErrorCauses.describe(e));
      return Optional.empty();
    }
  }

  /** Writes what {@code content} gives by then. It does not block. */
  public void writeSoon(String name, Supplier<Object> content) {
    schedule(name, justWritten.containsKey(name), () -> write(name, content.get()));
  }

  /** Waits a moment, since another replica may yet copy from the object. */
  public void deleteSoon(String name) {
    schedule(name, true, () -> io().deleteFile(location(name)));
  }

  /** Gives the waiting writes a few seconds. */
  @Override
  public void close() {
    if (writer.isShutdown()) {
      return;
    }
    CompletableFuture.runAsync(() -> List.copyOf(pending.keySet()).forEach(this::run), writer)
        .completeOnTimeout(null, 5, SECONDS)
        .join();
    writer.shutdownNow();
    synchronized (this) {
      if (io != null) {
        io.close();
      }
    }
  }

  private Optional<InputFile> find(String name) {
    if (folder.isEmpty() || System.nanoTime() - readAgainAt < 0) {
      return Optional.empty();
    }
    try {
      return Optional.of(io().newInputFile(location(name))).filter(InputFile::exists);
    } catch (RuntimeException e) {
      readAgainAt = System.nanoTime() + PAUSE_AFTER_FAILURE.toNanos();
      warnOf(e);
      return Optional.empty();
    }
  }

  private void schedule(String name, boolean later, Runnable action) {
    if (mayWrite && pending.size() < MAX_PENDING && pending.put(name, action) == null) {
      try {
        writer.schedule(() -> run(name), later ? BETWEEN_WRITES.toMillis() : 0, MILLISECONDS);
      } catch (RejectedExecutionException closed) {
        pending.remove(name);
      }
    }
  }

  private void run(String name) {
    justWritten.put(name, true);
    try {
      Optional.ofNullable(pending.remove(name)).ifPresent(Runnable::run);
    } catch (RuntimeException e) {
      warnOf(e);
    }
  }

  private void write(String name, Object content) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      try (OutputStream zipped = new GZIPOutputStream(bytes)) {
        zipped.write(label(name));
        JSON.writeValue(zipped, content);
      }
      try (OutputStream out = io().newOutputFile(location(name)).createOrOverwrite()) {
        bytes.writeTo(out);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void warnOf(RuntimeException failure) {
    log.warn(
        "storage",
        "Cannot keep plans in {}, so each start reads large tables' files again. Allow that, or set"
            + " `replay.plan-folder`: {}",
        folder.orElseThrow(),
        ErrorCauses.describe(failure));
  }

  private static byte[] label(String name) {
    return (name + "\n").getBytes(UTF_8);
  }

  private String location(String name) {
    return folder.orElseThrow() + name + ".gz";
  }

  private synchronized FileIO io() {
    if (io == null) {
      io = open.get();
    }
    return io;
  }
}
