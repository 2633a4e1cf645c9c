package dev.thaw.storage.table.generic.parquet;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.table.parquet.CheckedInputFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterator;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.jspecify.annotations.Nullable;

/** One pass over a Parquet file's rows. It holds the wanted columns of one row group at a time. */
public final class ParquetRows implements CloseableIterator<Record> {
  private final RowRequest request;
  private final RowAssembly assembly;
  private final Optional<RowFilter> filter;
  private final ParquetFileReader file;
  private int nextGroup;
  private long leftInGroup;
  private @Nullable Record next;

  /** {@code constants} has the values of fields that the file need not have, by their ids. */
  public ParquetRows(
      CheckedInputFile input, FieldMatcher matcher, RowRequest request, Map<Integer, ?> constants) {
    this.request = request;
    this.assembly = new RowAssembly(input.schema(), matcher, request, constants);
    this.filter = RowFilter.of(input.schema(), matcher, request);
    this.file = input.open(assembly.columns());
  }

  @Override
  public boolean hasNext() {
    while (next == null && (leftInGroup > 0 || startGroup())) {
      leftInGroup--;
      Record row = assembly.rows().next();
      next = filter.isEmpty() || filter.get().matches(row) ? row : null;
    }
    return next != null;
  }

  @Override
  public Record next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    Record row = requireNonNull(next);
    next = null;
    return row;
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  private boolean startGroup() {
    while (nextGroup < file.getRowGroups().size()) {
      int index = nextGroup++;
      BlockMetaData group = file.getRowGroups().get(index);
      if (group.getRowCount() > 0
          && group.getStartingPos() >= request.start()
          && group.getStartingPos() - request.start() < request.length()
          && (filter.isEmpty() || filter.get().mayMatch(group, file))) {
        try {
          assembly.rows().start(file.readRowGroup(index));
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
        leftInGroup = group.getRowCount();
        return true;
      }
    }
    return false;
  }
}
