package dev.thaw.storage.table.write.parquet;

import dev.thaw.codec.batch.LeafValues;
import dev.thaw.storage.table.write.parquet.EncodedPage.Body;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.statistics.SizeStatistics;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.jspecify.annotations.Nullable;

/**
 * Turns one column of one row group into compressed pages, and holds them until the group ends. A
 * page ends with a row: at each multiple of the row limit, so that the columns' pages line up, and
 * earlier if it is full. Pages that use the dictionary all come before those that do not, since
 * some readers know no other order. For one thread at a time.
 */
final class ColumnEncoder {
  /** Readers of version 1 pages know the dictionary encoding by its old name. */
  @SuppressWarnings("deprecation")
  private static final Encoding DICTIONARY = Encoding.PLAIN_DICTIONARY;

  /** A page's header and statistics take about this much memory. */
  private static final int PAGE_OVERHEAD = 256;

  private final FileOptions file;
  private final LeafOptions column;
  private final ValueStatistics statistics;

  private final PageLevels repetitions;
  private final PageLevels definitions;
  private final PageValues values;
  private final List<EncodedPage> pages = new ArrayList<>();

  /** The bodies of the first pages, while they have only nulls and so might use either encoding. */
  private final List<byte[]> leadingNulls = new ArrayList<>();

  /** This is null unless a page uses it, or may yet. */
  private @Nullable ValueDictionary dictionary;

  /** How many of the dictionary's entries the pages refer to. */
  private int usedEntries;

  private boolean gaveUpDictionary;
  private long rows;
  private int pageSlots;
  private long pagesBytes;

  ColumnEncoder(FileOptions file, LeafOptions column, ValueStatistics statistics) {
    this.file = file;
    this.column = column;
    this.statistics = statistics;
    this.dictionary = column.takeTurnAtDictionary() ? new ValueDictionary(column.type) : null;
    this.repetitions = new PageLevels(column.descriptor.getMaxRepetitionLevel());
    this.definitions = new PageLevels(column.descriptor.getMaxDefinitionLevel());
    this.values = new PageValues(column, dictionary, file.pageBytes);
  }

  void add(LeafValues leaf, int leafRows, PageCompressor compressor) {
    long expected = rows + leafRows;
    for (int from = 0; from < leaf.count; ) {
      int to = rangeEnd(leaf, leafRows, from);
      addRange(leaf, from, to);
      from = to;
      judgeDictionary(compressor);
      if (rows % file.pageRows == 0 || openBytes() >= file.pageBytes) {
        endPage(compressor);
      }
    }
    if (rows != expected) {
      // Every later value of the column would otherwise land in another record's row.
      throw new IllegalStateException("a batch has a wrong number of rows in " + column.descriptor);
    }
  }

  /** Returns the memory that the unfinished page uses. */
  long openBytes() {
    return values.size() + repetitions.size() + definitions.size();
  }

  /** Returns the memory that the finished pages and the dictionary use. */
  long closedBytes() {
    return pagesBytes + (dictionary == null ? 0 : dictionary.heapBytes());
  }

  void endPage(PageCompressor compressor) {
    if (pageSlots == 0) {
      return;
    }
    int present = values.count();
    if (present > 0 && usedEntries == 0 && !savesSpace()) {
      leaveDictionary();
    }
    int pageRows = repetitions.count(0);
    SizeStatistics sizes = sizes();
    ByteSink body = compressor.newPage();
    repetitions.moveTo(body);
    definitions.moveTo(body);
    Encoding encoding = Encoding.PLAIN;
    if (values.hasDictionary() && present == 0 && usedEntries == 0) {
      leadingNulls.add(Arrays.copyOf(body.bytes, body.size));
    } else {
      values.moveTo(body, statistics);
      if (dictionary != null && values.hasDictionary()) {
        encoding = DICTIONARY;
        usedEntries = dictionary.count();
      }
    }
    Statistics<?> bounds = statistics.endPage(pageSlots - present);
    EncodedPage page =
        new EncodedPage(compress(compressor, encoding), pageSlots, pageRows, bounds, sizes);
    pages.add(page);
    pagesBytes += page.body().compressed().size() + PAGE_OVERHEAD;
    if (column.type.hasSlices() && bounds.hasNonNullValue()) {
      pagesBytes += bounds.getMinBytes().length + bounds.getMaxBytes().length;
    }
    pageSlots = 0;
  }

  /** Writes the column chunk. The last page must have ended. */
  void writeTo(ParquetFileWriter out, PageCompressor compressor) throws IOException {
    out.startColumn(
        column.descriptor, pages.stream().mapToLong(EncodedPage::slots).sum(), file.codec);
    if (dictionary != null && usedEntries > 0) {
      dictionary.writeTo(compressor.newPage(), usedEntries);
      compress(compressor, DICTIONARY).writeAsDictionary(out, usedEntries);
      for (int i = 0; i < leadingNulls.size(); i++) {
        pages.set(i, pages.get(i).withBody(withoutIds(leadingNulls.get(i), compressor)));
      }
    }
    for (EncodedPage page : pages) {
      page.writeTo(out, column);
    }
    if (gaveUpDictionary) {
      column.pauseDictionary();
    }
  }

  /**
   * Returns the slot after the last whole row that the page has room for. It takes at least one.
   */
  private int rangeEnd(LeafValues leaf, int leafRows, int from) {
    long rowsLeft = file.pageRows - rows % file.pageRows;
    long room = file.pageBytes - openBytes();
    boolean copies = values.copiesSlices() && leaf.size > 0;
    if (leaf.count == leafRows && !copies) {
      return (int) Math.min(leaf.count, from + Math.min(rowsLeft, room / Long.BYTES + 1));
    }
    boolean isFlat = leaf.maxRepetition == 0;
    int slot = from;
    for (; slot < leaf.count; slot++) {
      if ((isFlat || leaf.repetitions[slot] == 0)
          && (rowsLeft-- == 0 || (room <= 0 && slot > from))) {
        break;
      }
      room -= Long.BYTES + (copies ? LeafValues.length(leaf.values[slot]) : 0);
    }
    return slot;
  }

  private void addRange(LeafValues leaf, int from, int to) {
    int rowsBefore = repetitions.count(0);
    repetitions.add(leaf.repetitions, from, to);
    definitions.add(leaf.definitions, from, to);
    rows += repetitions.count(0) - rowsBefore;
    pageSlots += to - from;
    int present = definitions.count(leaf.maxDefinition) - values.count();
    if (present > 0) {
      values.add(leaf, from, to, present);
    }
  }

  private void judgeDictionary(PageCompressor compressor) {
    if (dictionary == null || !values.hasDictionary() || column.isForm) {
      return;
    }
    if (dictionary.hasTooFewRepeats() || dictionary.pageBytes() > file.dictionaryBytes) {
      if (values.plainSize() > file.pageBytes) {
        // Long values that repeat could make a page of any size.
        endPage(compressor);
      }
      leaveDictionary();
      gaveUpDictionary = true;
    }
  }

  private void leaveDictionary() {
    values.leaveDictionary();
    if (usedEntries == 0) {
      dictionary = null;
    }
  }

  /** Whether the first page is smaller with the dictionary, whose own page has a header too. */
  private boolean savesSpace() {
    if (dictionary == null || column.isForm) {
      return true;
    }
    long idBytes = (long) values.count() * RunEncoder.width(dictionary.count() - 1) / Byte.SIZE;
    return dictionary.pageBytes() + idBytes + Long.SIZE < values.plainSize();
  }

  /** Parquet leaves out the histograms that the counts of values and nulls imply. */
  private SizeStatistics sizes() {
    return new SizeStatistics(
        column.descriptor.getPrimitiveType(),
        values.sliceBytes(),
        column.descriptor.getMaxRepetitionLevel() > 0 ? repetitions.histogram() : List.of(),
        column.descriptor.getMaxDefinitionLevel() > 1 ? definitions.histogram() : List.of());
  }

  private Body withoutIds(byte[] levels, PageCompressor compressor) {
    ByteSink body = compressor.newPage();
    body.put(levels, 0, levels.length);
    body.putByte(RunEncoder.width(0));
    return compress(compressor, DICTIONARY);
  }

  private Body compress(PageCompressor compressor, Encoding encoding) {
    byte[] compressed = compressor.compress(file.codec, file.compressionLevel);
    return new Body(BytesInput.from(compressed), compressor.pageSize(), encoding);
  }
}
