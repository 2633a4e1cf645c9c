package dev.thaw.storage.sql.extract;

import static org.apache.parquet.format.Encoding.PLAIN;
import static org.apache.parquet.format.Encoding.RLE;
import static org.apache.parquet.format.Encoding.RLE_DICTIONARY;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DictionaryPageHeader;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.Util;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.roaringbitmap.PeekableIntIterator;
import org.roaringbitmap.RoaringBitmap;

/** The pages of the columns that an extract has and its data file lacks. They have no nulls. */
final class GeneratedPages {
  private GeneratedPages() {}

  /** Returns a row group's {@link ExtractGroup#IS_LIVE}, as one bit for each row. */
  static byte[] isLive(RoaringBitmap deleted, int firstRow, int rows) throws IOException {
    byte[] bits = sameBits(true, rows);
    PeekableIntIterator positions = deleted.getIntIterator();
    positions.advanceIfNeeded(firstRow);
    while (positions.hasNext() && positions.peekNext() - firstRow < rows) {
      int row = positions.next() - firstRow;
      bits[row / Byte.SIZE] &= (byte) ~(1 << (row % Byte.SIZE));
    }
    return dataPage(PLAIN, bits, rows);
  }

  /** Returns a dictionary of one value, and one run of its index. */
  static byte[] constant(ExtractColumns.Constant constant, PrimitiveType type, int rows)
      throws IOException {
    if (constant.value() instanceof Boolean truth) {
      return dataPage(PLAIN, sameBits(truth, rows), rows);
    }
    ByteBuffer value = Conversions.toByteBuffer(constant.field().type(), constant.value());
    ByteArrayOutputStream dictionary = new ByteArrayOutputStream();
    if (type.getPrimitiveTypeName() == PrimitiveTypeName.BINARY) {
      BytesUtils.writeIntLittleEndian(dictionary, value.remaining());
    }
    dictionary.writeBytes(ByteBuffers.toByteArray(value));

    // The bit width of an index, the header of a run, and the index.
    ByteArrayOutputStream indexes = new ByteArrayOutputStream();
    indexes.write(1);
    BytesUtils.writeUnsignedVarInt(rows << 1, indexes);
    indexes.write(0);

    ByteArrayOutputStream pages = new ByteArrayOutputStream();
    Util.writePageHeader(
        new PageHeader(PageType.DICTIONARY_PAGE, dictionary.size(), dictionary.size())
            .setDictionary_page_header(new DictionaryPageHeader(1, PLAIN)),
        pages);
    dictionary.writeTo(pages);
    pages.writeBytes(dataPage(RLE_DICTIONARY, indexes.toByteArray(), rows));
    return pages.toByteArray();
  }

  private static byte[] sameBits(boolean value, int rows) {
    byte[] bits = new byte[rows / Byte.SIZE + 1];
    Arrays.fill(bits, (byte) (value ? -1 : 0));
    return bits;
  }

  private static byte[] dataPage(Encoding encoding, byte[] values, int rows) throws IOException {
    ByteArrayOutputStream page = new ByteArrayOutputStream();
    Util.writePageHeader(
        new PageHeader(PageType.DATA_PAGE, values.length, values.length)
            .setData_page_header(new DataPageHeader(rows, encoding, RLE, RLE)),
        page);
    page.writeBytes(values);
    return page.toByteArray();
  }
}
