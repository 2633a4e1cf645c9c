package dev.thaw.storage.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.storage.batch.Field;
import dev.thaw.storage.parquet.ByteRanges.Extent;
import dev.thaw.testkit.Seen;
import io.airlift.compress.MalformedInputException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.LinkedBlockingDeque;
import org.apache.iceberg.io.InputFile;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.Type;
import org.apache.parquet.format.Util;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Buffers go from one topic's file to another's. Nothing of the first may show in the second. */
class ReusedMemoryTest {
  private static final int LARGE = 2 * SpareArrays.MIN_BYTES;

  private final BlockingDeque<Workspace> idle = new LinkedBlockingDeque<>(2);

  @Test
  void anArrayServesOneReadAtATimeAndOnlyOneOfAboutItsSize() {
    SpareArrays arrays = new SpareArrays();
    byte[] first = arrays.take(LARGE);
    arrays.giveBack(first);

    assertThat(arrays.take(first.length + 1)).isNotSameAs(first);
    assertThat(arrays.take(LARGE / 2)).isNotSameAs(first);
    assertThat(arrays.take(LARGE + 100)).isSameAs(first);
    assertThat(arrays.take(LARGE)).isNotSameAs(first);
  }

  @Test
  void whatAnArrayHoldsBeyondItsRangeIsOutOfReach(@TempDir Path folder) throws IOException {
    InputFile file =
        org.apache.iceberg.Files.localInput(
            Files.write(folder.resolve("data"), new byte[2 * LARGE]).toFile());
    Extent beyond = new Extent(LARGE - 1, LARGE + 1);
    ByteRanges ranges = ByteRanges.read(file, List.of(new Extent(0, LARGE)));

    assertThat(ranges.source(new Extent(0, LARGE)).array()).hasSizeGreaterThan(LARGE);
    assertThatThrownBy(() -> ranges.source(beyond)).isInstanceOf(CorruptFileException.class);
    assertThat(ranges.orRead(file, List.of(beyond))).isNotSameAs(ranges);
    ranges.close();
    assertThatThrownBy(() -> ranges.source(new Extent(0, 1)))
        .isInstanceOf(CorruptFileException.class);
  }

  @Test
  void aDecodingThatFailedInTheMiddleOfARecordLeavesNothingToTheNext() {
    Field secret = new Field().set("secret".getBytes(UTF_8), 0, 6);
    Workspace failed = Workspace.takeFrom(idle);
    failed.writer.append(0, 0, false, 0, secret, secret);
    failed.writer.header(secret, secret);
    failed.page(Role.VALUE).reset(5);
    failed.close();

    try (Workspace next = Workspace.takeFrom(idle)) {
      assertThat(next).isSameAs(failed);
      assertThat(next.page(Role.VALUE).count).isZero();
      next.writer.append(7, 0, false, 0, new Field(), new Field());
      assertThat(Seen.parse(0, next.writer.finish()))
          .singleElement()
          .matches(record -> record.offset() == 7 && record.headers().isEmpty());
    }
  }

  @Test
  void theBuffersOfAHugeRecordAreNotKept() {
    Workspace huge = Workspace.takeFrom(idle);
    huge.page(Role.VALUE).body(8 << 20);
    huge.close();

    try (Workspace next = Workspace.takeFrom(idle)) {
      assertThat(next).isNotSameAs(huge);
    }
  }

  /** One literal byte, then a copy from a distance of none, which would keep what is there. */
  @ParameterizedTest
  @CsvSource({"SNAPPY, 1e0041720000, 30", "LZ4_RAW, 1d410000c0424242424242424242424242, 30"})
  void aPageCannotCopyFromTheBufferThatItIsDecompressedInto(
      CompressionCodec codec, String hex, int size) {
    byte[] page = HexFormat.of().parseHex(hex);
    try (Decompressor decompressor = new Decompressor()) {
      assertThatThrownBy(
              () -> decompressor.decompress(codec, page, 0, page.length, new byte[64], 0, size))
          .isInstanceOf(MalformedInputException.class);

      page[codec == CompressionCodec.SNAPPY ? 4 : 2] = 1;
      byte[] out = new byte[64];
      decompressor.decompress(codec, page, 0, page.length, out, 0, size);
      assertThat(new String(out, UTF_8)).as("from a distance of one").startsWith("A".repeat(18));
    }
  }

  @Test
  void aPagesLevelsCannotReachBeyondIt() throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Util.writePageHeader(
        new PageHeader(PageType.DATA_PAGE_V2, 2, 0)
            .setData_page_header_v2(new DataPageHeaderV2(1, 1, 1, Encoding.PLAIN, 2, 0)),
        out);
    int length = out.size();
    // What follows the page would do for its levels: one null.
    out.write(new byte[] {2, 0});
    try (Decompressor decompressor = new Decompressor()) {
      PageReader reader =
          new PageReader(
              new Leaf(0, Type.INT64, 1, 0, 0, 1),
              CompressionCodec.UNCOMPRESSED,
              List.of(new ByteRanges.Source(out.toByteArray(), 0, length)),
              Seal.NONE,
              decompressor);

      assertThatThrownBy(() -> reader.next(new Page())).hasMessageContaining("levels overrun");
    }
  }
}
