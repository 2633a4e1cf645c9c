package dev.thaw.storage.table.parquet;

import dev.thaw.storage.table.parquet.ByteRanges.Extent;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.parquet.format.OffsetIndex;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageLocation;
import org.apache.parquet.format.PageType;

/** Makes the page index that a file lacks, from the page headers of a column without lists. */
final class PageIndexBuilder {
  private PageIndexBuilder() {}

  static OffsetIndex of(SeekableInputStream in, Extent column) throws IOException {
    List<PageLocation> pages = new ArrayList<>();
    long row = 0;
    for (long start = column.start(); start < column.end(); ) {
      in.seek(start);
      PageHeader header = PageChecksums.readHeader(in);
      CorruptFileException.check(
          header.getCompressed_page_size() >= 0, "a page has a negative size");
      long end = in.getPos() + header.getCompressed_page_size();
      boolean data =
          header.getType() == PageType.DATA_PAGE || header.getType() == PageType.DATA_PAGE_V2;
      if (data && PageReader.slots(header) > 0) {
        pages.add(new PageLocation(start, Math.toIntExact(end - start), row));
        row += PageReader.slots(header);
      }
      start = end;
    }
    return new OffsetIndex(pages);
  }
}
