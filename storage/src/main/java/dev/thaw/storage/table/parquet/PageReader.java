package dev.thaw.storage.table.parquet;

import dev.thaw.storage.failure.UnreadableColumnException;
import dev.thaw.storage.table.parquet.ByteRanges.Source;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.jspecify.annotations.Nullable;

/** Checks and decompresses a column's v1 or v2 pages. {@link ValueDecoders} decodes them. */
final class PageReader {
  private final String column;
  private final LeafColumn leaf;
  private final CompressionCodec codec;
  private final Deque<Source> sources;
  private final MetadataChecksums checksums;
  private final PageDecompressor decompressor;
  private final DecodedPage dictionary = new DecodedPage();

  /** A data page whose header was read, but not its body. */
  private @Nullable PageHeader peeked;

  PageReader(
      String column,
      LeafColumn leaf,
      CompressionCodec codec,
      List<Source> sources,
      MetadataChecksums checksums,
      PageDecompressor decompressor) {
    this.column = column;
    this.leaf = leaf;
    this.codec = codec;
    this.sources = new ArrayDeque<>(sources);
    this.checksums = checksums;
    this.decompressor = decompressor;
  }

  /** Decodes the next page that has values. Returns false at the end. */
  boolean next(DecodedPage page) {
    try {
      PageHeader header = peek();
      if (header == null) {
        return false;
      }
      peeked = null;
      page.reset(slots(header));
      if (header.getType() == PageType.DATA_PAGE) {
        decodeV1(header, page);
      } else {
        decodeV2(header, page);
      }
      return true;
    } catch (RuntimeException e) {
      throw UnreadableColumnException.of(column, e);
    }
  }

  /** Skips the pages within the next {@code slots}, still compressed. Returns their slots. */
  long skipWholePages(long slots) {
    long skipped = 0;
    try {
      for (PageHeader header = peek();
          header != null && skipped + slots(header) <= slots;
          header = peek()) {
        sources.element().take(header.getCompressed_page_size());
        skipped += slots(header);
        peeked = null;
      }
    } catch (RuntimeException e) {
      throw UnreadableColumnException.of(column, e);
    }
    return skipped;
  }

  private @Nullable PageHeader peek() {
    while (peeked == null && !sources.isEmpty()) {
      Source source = sources.element();
      if (source.available() == 0) {
        sources.remove();
        continue;
      }
      int start = source.position();
      PageHeader header = PageChecksums.readHeader(source);
      checksums.check(source.array(), start, source.position() - start, "a page header");
      if (header.getType() == PageType.DICTIONARY_PAGE) {
        dictionary.reset(header.getDictionary_page_header().getNum_values());
        ValueDecoders.decode(
            leaf,
            Encoding.PLAIN,
            inflate(header, 0, codec, dictionary),
            dictionary.count,
            dictionary,
            dictionary);
      } else if (header.getType() == PageType.INDEX_PAGE || slots(header) == 0) {
        source.take(header.getCompressed_page_size());
      } else {
        peeked = header;
      }
    }
    return peeked;
  }

  private void decodeV1(PageHeader header, DecodedPage page) {
    DataPageHeader data = header.getData_page_header();
    PageInput in = inflate(header, 0, codec, page);
    if (leaf.maxRepetition() > 0) {
      requireRle(data.getRepetition_level_encoding());
      decodeLevels(in.takeInput(in.readInt()), leaf.maxRepetition(), page.repetitions, page.count);
    }
    if (leaf.maxDefinition() > 0) {
      requireRle(data.getDefinition_level_encoding());
      decodeLevels(in.takeInput(in.readInt()), leaf.maxDefinition(), page.definitions, page.count);
    }
    decodeValues(data.getEncoding(), in, page);
  }

  private void decodeV2(PageHeader header, DecodedPage page) {
    DataPageHeaderV2 data = header.getData_page_header_v2();
    int repetitions = data.getRepetition_levels_byte_length();
    int definitions = data.getDefinition_levels_byte_length();
    boolean compressed = !data.isSetIs_compressed() || data.isIs_compressed();
    PageInput in =
        inflate(
            header,
            repetitions + definitions,
            compressed ? codec : CompressionCodec.UNCOMPRESSED,
            page);
    decodeLevels(in.takeInput(repetitions), leaf.maxRepetition(), page.repetitions, page.count);
    decodeLevels(in.takeInput(definitions), leaf.maxDefinition(), page.definitions, page.count);
    decodeValues(data.getEncoding(), in, page);
  }

  private void decodeValues(Encoding encoding, PageInput in, DecodedPage page) {
    int present = page.count;
    int maxDefinition = leaf.maxDefinition();
    if (maxDefinition > 0) {
      present = 0;
      for (int slot = 0; slot < page.count; slot++) {
        present += page.definitions[slot] == maxDefinition ? 1 : 0;
      }
    }
    if (present > 0) {
      ValueDecoders.decode(leaf, encoding, in, present, dictionary, page);
    }
    page.spread(present, maxDefinition);
  }

  /** Returns the page's body, whose first {@code plainBytes} are stored uncompressed. */
  private PageInput inflate(
      PageHeader header, int plainBytes, CompressionCodec bodyCodec, DecodedPage page) {
    Source source = sources.element();
    int stored = header.getCompressed_page_size();
    int size = header.getUncompressed_page_size();
    int start = source.take(stored);
    PageChecksums.verify(header, source.array(), start);
    CorruptFileException.check(
        plainBytes >= 0 && plainBytes <= Math.min(stored, size), "a page's levels overrun it");
    byte[] buffer = page.body(size);
    System.arraycopy(source.array(), start, buffer, 0, plainBytes);
    if (size > plainBytes) {
      decompressor.decompress(
          bodyCodec,
          source.array(),
          start + plainBytes,
          stored - plainBytes,
          buffer,
          plainBytes,
          size - plainBytes);
    }
    return new PageInput(buffer, 0, size);
  }

  private static void decodeLevels(PageInput in, int maxLevel, int[] levels, int count) {
    if (maxLevel > 0) {
      PackedInts.decodeRuns(
          in, Integer.SIZE - Integer.numberOfLeadingZeros(maxLevel), levels, count);
    }
  }

  private static void requireRle(Encoding levels) {
    CorruptFileException.check(levels == Encoding.RLE, "its levels have an obsolete encoding");
  }

  static int slots(PageHeader header) {
    int slots =
        header.getType() == PageType.DATA_PAGE
            ? header.getData_page_header().getNum_values()
            : header.getData_page_header_v2().getNum_values();
    CorruptFileException.check(slots >= 0, "a page has a negative number of values");
    return slots;
  }
}
