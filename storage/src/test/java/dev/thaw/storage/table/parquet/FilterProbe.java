package dev.thaw.storage.table.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Optional;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;

/** Lets the tests of other packages ask one row group's verified Bloom filter for a column. */
public final class FilterProbe {
  public final long rows;
  private final Optional<StoredBloomFilter> filter;

  private FilterProbe(long rows, Optional<StoredBloomFilter> filter) {
    this.rows = rows;
    this.filter = filter;
  }

  /** Returns one for each row group. {@code path} is the column's dotted path in Parquet. */
  public static List<FilterProbe> of(FileIO io, DataFile data, String path) {
    InputFile file = io.newInputFile(data.location());
    ParquetFooter footer = ParquetFooter.read(file, ParquetFooter.tail(file, 0));
    return footer.metadata().getRow_groups().stream()
        .flatMap(
            group ->
                group.getColumns().stream()
                    .map(chunk -> chunk.getMeta_data())
                    .filter(chunk -> String.join(".", chunk.getPath_in_schema()).equals(path))
                    .map(
                        chunk ->
                            StoredBloomFilter.extent(chunk, footer.checksums())
                                .flatMap(
                                    extent ->
                                        StoredBloomFilter.of(
                                            ByteRanges.read(file, List.of(extent)).source(extent),
                                            footer.checksums())))
                    .map(filter -> new FilterProbe(group.getNum_rows(), filter)))
        .toList();
  }

  public boolean exists() {
    return filter.isPresent();
  }

  /** Takes an integer, a long, or anything else as text. Throws if there is no filter. */
  public boolean mightContain(Object value) {
    if (value instanceof Integer number) {
      return filter.orElseThrow().mightContain(number.intValue());
    }
    return value instanceof Long number
        ? filter.orElseThrow().mightContain(number.longValue())
        : filter.orElseThrow().mightContain(value.toString().getBytes(UTF_8));
  }
}
