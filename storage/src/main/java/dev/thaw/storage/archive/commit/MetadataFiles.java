package dev.thaw.storage.archive.commit;

import dev.thaw.storage.table.catalog.MissingFiles;
import dev.thaw.storage.table.layout.FileNames;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.StreamSupport;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.util.LocationUtil;

/** The metadata files in a table's folder, whatever the catalog knows of them. */
public final class MetadataFiles {
  private static final Pattern NAME = Pattern.compile("(\\d{1,18})-.*\\.metadata\\.json");

  /** S3 Tables gives each new table a bucket of its own with this ending, which nobody may list. */
  private static final String S3_TABLE = "--table-s3/";

  private MetadataFiles() {}

  /** The number at the start of its name, or -1 for any other file. */
  public static long version(String location) {
    Matcher name = NAME.matcher(FileNames.name(location));
    return name.matches() ? Long.parseLong(name.group(1)) : -1;
  }

  /** Nothing for one that has just been removed, or that a crash cut short. Throws in an outage. */
  public static Optional<TableMetadata> read(Table table, String location) {
    // The parser fails alike on bad bytes and on none, so storage is tried apart from it.
    return parse(table, location)
        .or(
            () ->
                MissingFiles.readUnlessGone(table.io(), location, () -> drain(table, location))
                    ? parse(table, location)
                    : Optional.empty());
  }

  private static void drain(Table table, String location) {
    try (InputStream in = table.io().newInputFile(location).newStream()) {
      in.transferTo(OutputStream.nullOutputStream());
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read " + location, e);
    }
  }

  private static Optional<TableMetadata> parse(Table table, String location) {
    try {
      return Optional.of(TableMetadataParser.read(table.io(), location));
    } catch (RuntimeException unreadable) {
      return Optional.empty();
    }
  }

  public static String folder(Table table) {
    return LocationUtil.stripTrailingSlash(
            table
                .properties()
                .getOrDefault(
                    TableProperties.WRITE_METADATA_LOCATION, table.location() + "/metadata"))
        + "/";
  }

  /** The highest version comes first. None where storage cannot list. */
  static List<String> list(Table table) {
    return table.io() instanceof SupportsPrefixOperations io && !folder(table).contains(S3_TABLE)
        ? StreamSupport.stream(io.listPrefix(folder(table)).spliterator(), false)
            .map(FileInfo::location)
            .filter(location -> version(location) >= 0)
            .sorted(Comparator.comparingLong(MetadataFiles::version).reversed())
            .toList()
        : List.of();
  }
}
