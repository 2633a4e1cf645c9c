package dev.thaw.storage.table.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.parquet.bytes.HeapByteBufferAllocator;
import org.apache.parquet.column.values.ValuesWriter;
import org.apache.parquet.column.values.bytestreamsplit.ByteStreamSplitValuesWriter;
import org.apache.parquet.column.values.delta.DeltaBinaryPackingValuesWriterForInteger;
import org.apache.parquet.column.values.delta.DeltaBinaryPackingValuesWriterForLong;
import org.apache.parquet.column.values.deltalengthbytearray.DeltaLengthByteArrayValuesWriter;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.Type;
import org.apache.parquet.io.api.Binary;
import org.junit.jupiter.api.Test;

/** Encodings and bit widths that Iceberg's writer does not choose, from Parquet's own encoders. */
class ValueDecodersTest {
  private static final HeapByteBufferAllocator HEAP = HeapByteBufferAllocator.getInstance();

  private final Random random = new Random(5);

  @Test
  void decodesLongsOfEveryWidth() throws IOException {
    for (int width = 1; width <= 64; width++) {
      int shift = 64 - width;
      long[] values = random.longs(1 + random.nextInt(400)).map(value -> value >> shift).toArray();
      for (ValuesWriter writer :
          List.of(
              new DeltaBinaryPackingValuesWriterForLong(64, 4096, HEAP),
              new ByteStreamSplitValuesWriter.LongByteStreamSplitValuesWriter(64, 4096, HEAP))) {
        Arrays.stream(values).forEach(writer::writeLong);
        assertThat(decode(writer, Type.INT64, values.length).numbers).isEqualTo(values);
      }
    }
  }

  @Test
  void decodesIntsWhoseDeltasOverflow() throws IOException {
    int[] values = random.ints(500).toArray();
    for (ValuesWriter writer :
        List.of(
            new DeltaBinaryPackingValuesWriterForInteger(64, 4096, HEAP),
            new ByteStreamSplitValuesWriter.IntegerByteStreamSplitValuesWriter(64, 4096, HEAP))) {
      Arrays.stream(values).forEach(writer::writeInteger);
      assertThat(decode(writer, Type.INT32, values.length).numbers)
          .isEqualTo(Arrays.stream(values).asLongStream().toArray());
    }
  }

  @Test
  void decodesDeltaLengthByteArrays() throws IOException {
    List<String> values =
        random.ints(300, 0, 90).mapToObj(length -> String.valueOf(length).repeat(length)).toList();
    ValuesWriter writer = new DeltaLengthByteArrayValuesWriter(64, 4096, HEAP);
    values.forEach(value -> writer.writeBytes(Binary.fromString(value)));

    DecodedPage page = decode(writer, Type.BYTE_ARRAY, values.size());

    assertThat(
            IntStream.range(0, page.count)
                .mapToObj(i -> new String(page.bytes, page.starts[i], page.lengths[i], UTF_8)))
        .isEqualTo(values);
  }

  private static DecodedPage decode(ValuesWriter writer, Type type, int count) throws IOException {
    byte[] bytes = writer.getBytes().toInputStream().readAllBytes();
    DecodedPage page = new DecodedPage();
    page.reset(count);
    PageInput in =
        new PageInput(Arrays.copyOf(bytes, bytes.length + PageInput.SLACK), 0, bytes.length);
    ValueDecoders.decode(
        new LeafColumn(0, type, 0, 0, 0, LeafColumn.Meaning.SIGNED, 1),
        Encoding.valueOf(writer.getEncoding().name()),
        in,
        count,
        new DecodedPage(),
        page);
    return page;
  }
}
