package dev.thaw.storage.archive.maintain;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.storage.table.catalog.MissingFiles;
import dev.thaw.storage.table.layout.FileNames;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;

/** A file that lists expired snapshots, so that their files can stay for running readers. */
record ExpiryNote(String location, Instant written) {
  private static final Pattern NAME = Pattern.compile(".*-(\\d{1,18})\\.expired\\.jsonl");

  static void write(Table table, List<Snapshot> snapshots, Instant now) {
    String name =
        FileNames.of(table).next(UUID.randomUUID() + "-" + now.toEpochMilli() + ".expired.jsonl");
    String location = ((HasTableOperations) table).operations().metadataFileLocation(name);
    try (OutputStream out = table.io().newOutputFile(location).create()) {
      for (Snapshot snapshot : snapshots) {
        out.write((SnapshotParser.toJson(snapshot, false) + "\n").getBytes(UTF_8));
      }
    } catch (IOException e) {
      throw new UncheckedIOException("cannot write " + location, e);
    }
  }

  static Optional<ExpiryNote> at(String location, FileNames names) {
    Matcher name = NAME.matcher(FileNames.name(location));
    return names.numberOf(location).isPresent() && name.matches()
        ? Optional.of(new ExpiryNote(location, Instant.ofEpochMilli(Long.parseLong(name.group(1)))))
        : Optional.empty();
  }

  /** Returns none if another archiver has removed the note. */
  List<Snapshot> snapshots(FileIO io) {
    List<Snapshot> found = new ArrayList<>();
    MissingFiles.readUnlessGone(io, location, () -> found.addAll(read(io)));
    return found;
  }

  /** A last line without its line break was cut short by a crash, before anything was expired. */
  private List<Snapshot> read(FileIO io) {
    try (InputStream in = io.newInputFile(location).newStream()) {
      String text = new String(in.readAllBytes(), UTF_8);
      return text.substring(0, text.lastIndexOf('\n') + 1)
          .lines()
          .map(SnapshotParser::fromJson)
          .toList();

    } catch (IOException e) {
      throw new UncheckedIOException("cannot read " + location, e);
    }
  }
}
