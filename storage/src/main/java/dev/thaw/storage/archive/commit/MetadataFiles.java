package dev.thaw.storage.archive.commit;

import dev.thaw.storage.table.catalog.MissingFiles;
import dev.thaw.storage.table.layout.FileNames;
import java.util.Comparator;
import java.util.Optional;
import java.util.function.Predicate;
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

  /** The number at the start of a metadata file's name, or -1 for any other file. */
  public static long version(String location) {
    Matcher name = NAME.matcher(FileNames.name(location));
    return name.matches() ? Long.parseLong(name.group(1)) : -1;
  }

  /** The number in the name of the file that the metadata was read from, or -1. */
  public static long version(TableMetadata metadata) {
    return version(String.valueOf(metadata.metadataFileLocation()));
  }

  /** False for a file that was just removed, or that a crash cut short. Throws in an outage. */
  public static boolean matches(Table table, String location, Predicate<TableMetadata> test) {
    // The parser fails alike on bad bytes and on an outage, so storage is tested separately.
    Optional<TableMetadata> metadata = parse(table, location);
    if (metadata.isEmpty()
        && MissingFiles.readUnlessGone(
            table.io(), location, () -> MissingFiles.drain(table.io(), location))) {
      metadata = parse(table, location);
    }
    return metadata.filter(test).isPresent();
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

  /** The newest file above this version that matches. Finds none where storage cannot list. */
  static Optional<String> newest(Table table, long above, Predicate<TableMetadata> test) {
    if (!(table.io() instanceof SupportsPrefixOperations io) || folder(table).contains(S3_TABLE)) {
      return Optional.empty();
    }
    return StreamSupport.stream(io.listPrefix(folder(table)).spliterator(), false)
        .map(FileInfo::location)
        .filter(location -> version(location) > above)
        .sorted(Comparator.<String>comparingLong(MetadataFiles::version).reversed())
        .filter(location -> matches(table, location, test))
        .findFirst();
  }
}
