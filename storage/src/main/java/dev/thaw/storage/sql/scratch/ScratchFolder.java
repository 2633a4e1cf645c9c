package dev.thaw.storage.sql.scratch;

import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.table.layout.FileNames;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.StreamSupport;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.SupportsBulkOperations;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.util.LocationUtil;
import org.jspecify.annotations.Nullable;

/**
 * The folder of scratch files. A file's name holds its expiry, which is twice {@code keep} after it
 * was begun, so any replica can sweep the folder. A file is given to a query only while at least
 * {@code keep} is left. Any thread may call.
 */
public final class ScratchFolder implements AutoCloseable {
  /** The name has a dot, which no namespace in a config can have. */
  private static final String FOLDER = "thaw.scratch";

  /** Engines are told to write here. Their commits are refused, and some leave the files. */
  private static final String REFUSED = "refused";

  /** Engines choose the file names there, so a subfolder's name has the lifetime in seconds. */
  private static final Pattern REFUSED_FILE =
      Pattern.compile(Pattern.quote("/" + FOLDER + "/" + REFUSED + "/") + "(?:for-(\\d{1,12})/)?");

  private static final Pattern NAME =
      Pattern.compile("(?:\\d{1,10}-)?until-(\\d{1,12})-[0-9a-f-]{36}\\.[a-z.]+");

  private final Optional<String> parent;
  private final Optional<String> root;
  private final Duration keep;
  private final InstantSource clock;
  private final Supplier<FileIO> open;
  private @Nullable FileIO io;

  /** Without a {@code parent}, only views that need no scratch file can be served. */
  public ScratchFolder(
      Optional<String> parent, Duration keep, Supplier<FileIO> open, InstantSource clock) {
    this.parent = parent;
    this.root = parent.map(folder -> LocationUtil.stripTrailingSlash(folder) + "/" + FOLDER + "/");
    this.keep = keep;
    this.open = open;
    this.clock = clock;
  }

  /**
   * Returns this folder with a lifetime that erases a topic's records in time. No file with a
   * record is begun later than {@code keep} after the record left Kafka, so the record stays at
   * most three times {@code keep}. A fourth is left for the sweep.
   */
  public ScratchFolder erasingWithin(Duration limit) {
    return new ScratchFolder(
        parent, Collections.min(List.of(keep, limit.dividedBy(4))), this::io, clock);
  }

  public String location(String folder) {
    return root.orElseThrow(
            () ->
                new UnusableTableException(
                    "the catalog's warehouse is no folder, and `sql.scratch` names none for scratch"
                        + " files"))
        + folder;
  }

  public Optional<String> refusedWrites() {
    return root.map(folder -> folder + REFUSED + "/for-" + lifetime().toSeconds());
  }

  /** Returns the location for a new file, with the extension of {@code name}. */
  public String next(String folder, String name) {
    String last = FileNames.name(name);
    return location(folder) + "/" + newName(last.substring(last.indexOf('.')));
  }

  /** ClickHouse takes the start of a metadata file's name for its version, which must be an int. */
  public String nextMetadata(String folder, long version) {
    return location(folder) + "/" + version % Integer.MAX_VALUE + "-" + newName(".metadata.json");
  }

  public Duration lifetime() {
    return keep.multipliedBy(2);
  }

  public Instant expiryOfNew() {
    return clock.instant().plus(lifetime()).truncatedTo(ChronoUnit.SECONDS);
  }

  /** A file that is not a scratch file never expires. */
  public Instant expiry(String location) {
    return holds(location) ? namedExpiry(location).orElse(Instant.MAX) : Instant.MAX;
  }

  public Instant firstExpiry(List<? extends ContentFile<?>> files) {
    return files.stream()
        .map(file -> expiry(file.location()))
        .min(Instant::compareTo)
        .orElse(Instant.MAX);
  }

  /** Whether a load that begins now can use the file, and still have time to finish. */
  public boolean isReusable(Instant expiry) {
    return clock.instant().plus(keep).plus(keep.dividedBy(4)).isBefore(expiry);
  }

  /** Whether the file will stay for the time that is promised to a query that begins now. */
  public boolean isServable(Instant expiry) {
    return clock.instant().plus(keep).isBefore(expiry);
  }

  /** Whether the file will stay for as long as a load takes. */
  public boolean isCopyable(Instant expiry) {
    return clock.instant().plus(keep.dividedBy(4)).isBefore(expiry);
  }

  public boolean isGone(Instant expiry) {
    return !clock.instant().isBefore(expiry);
  }

  /** Copies a file to a name with a full lifetime ahead, and returns the new location. */
  public String copy(String location, String folder) {
    String copy = next(folder, location);
    try (InputStream in = io().newInputFile(location).newStream();
        OutputStream out = io().newOutputFile(copy).create()) {
      in.transferTo(out);
    } catch (IOException e) {
      throw new UncheckedIOException("cannot copy " + location, e);
    }
    return copy;
  }

  /** Deletes expired files, whoever wrote them. Returns the shortest lifetime among the rest. */
  public Duration sweep() {
    List<String> due = new ArrayList<>();
    Duration shortest = lifetime();
    for (FileInfo file : list()) {
      Instant expiry = expiry(file);
      if (isGone(expiry)) {
        due.add(file.location());
      } else if (expiry.isBefore(written(file).plus(shortest))) {
        shortest = Duration.between(written(file), expiry);
      }
    }
    if (!due.isEmpty() && io() instanceof SupportsBulkOperations bulk) {
      bulk.deleteFiles(due);
    } else {
      due.forEach(location -> io().deleteFile(location));
    }
    return shortest;
  }

  public synchronized FileIO io() {
    if (io == null) {
      io = open.get();
    }
    return io;
  }

  boolean holds(String location) {
    return root.filter(location::startsWith).isPresent();
  }

  @Override
  public synchronized void close() {
    if (io != null) {
      io.close();
    }
  }

  private String newName(String extension) {
    return "until-" + expiryOfNew().getEpochSecond() + "-" + UUID.randomUUID() + extension;
  }

  private List<FileInfo> list() {
    if (root.isEmpty()) {
      return List.of();
    }
    if (!(io() instanceof SupportsPrefixOperations folders)) {
      throw new IllegalStateException(
          io().getClass().getName() + " cannot list files. Set another io-impl");
    }
    try {
      return StreamSupport.stream(folders.listPrefix(root.get()).spliterator(), false).toList();
    } catch (UncheckedIOException e) {
      if (e.getCause() instanceof FileNotFoundException) {
        return List.of();
      }
      throw e;
    }
  }

  private Instant expiry(FileInfo file) {
    Matcher refused = REFUSED_FILE.matcher(file.location());
    if (!refused.find()) {
      return namedExpiry(file.location()).orElse(Instant.MAX);
    }
    String seconds = refused.group(1);
    return written(file)
        .plus(seconds == null ? lifetime() : Duration.ofSeconds(Long.parseLong(seconds)));
  }

  private static Instant written(FileInfo file) {
    return Instant.ofEpochMilli(file.createdAtMillis());
  }

  private static Optional<Instant> namedExpiry(String location) {
    Matcher name = NAME.matcher(FileNames.name(location));
    return name.matches()
        ? Optional.of(Instant.ofEpochSecond(Long.parseLong(name.group(1))))
        : Optional.empty();
  }
}
