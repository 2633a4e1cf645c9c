package dev.thaw.storage.latest;

import java.util.SortedMap;
import java.util.TreeMap;
import org.roaringbitmap.RoaringBitmap;

/** Some rows of some files. A row's place is one long: its file's number, and its position. */
final class RowPlaces {
  private final SortedMap<Integer, RoaringBitmap> byFile = new TreeMap<>();

  static long place(int file, long position) {
    return (long) file << Integer.SIZE | Math.toIntExact(position);
  }

  static int file(long place) {
    return (int) (place >>> Integer.SIZE);
  }

  static int position(long place) {
    return (int) place;
  }

  void add(long place) {
    byFile.computeIfAbsent(file(place), number -> new RoaringBitmap()).add(position(place));
  }

  /** The positions in each file that has some. */
  SortedMap<Integer, RoaringBitmap> byFile() {
    return byFile;
  }
}
