package dev.thaw.testkit;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** Damages the bytes of a frame, in the same way for the same seed. */
public final class FrameDamage {
  /** Lengths that are null, negative or huge, as fixed fields and as varints. */
  private static final List<byte[]> LENGTHS =
      Stream.of(
              "00",
              "7f",
              "ff",
              "7fff",
              "ffff",
              "8000",
              "7fffffff",
              "ffffffff",
              "80000000",
              "04000000",
              "80808020",
              "ffffffff07",
              "ffffffff0f",
              "8080808008",
              "ffffffffff")
          .map(HexFormat.of()::parseHex)
          .toList();

  private FrameDamage() {}

  /** Returns a copy with up to three faults, none of them in the first {@code spared} bytes. */
  public static byte[] to(byte[] frame, int spared, Random random) {
    byte[] bytes = frame.clone();
    for (int left = 1 + random.nextInt(3); left > 0 && bytes.length > spared; left--) {
      int at = spared + random.nextInt(bytes.length - spared);
      byte[] length = LENGTHS.get(random.nextInt(LENGTHS.size()));
      bytes =
          switch (random.nextInt(8)) {
            case 0 -> Arrays.copyOf(bytes, at);
            case 1 -> splice(bytes, at, 1, new byte[0]);
            case 2 -> splice(bytes, at, 1, length);
            case 3, 4 -> splice(bytes, at, 1, new byte[] {(byte) random.nextInt()});
            default -> splice(bytes, at, length.length, length);
          };
    }
    return bytes;
  }

  private static byte[] splice(byte[] bytes, int at, int removed, byte[] added) {
    int rest = Math.max(0, bytes.length - at - removed);
    byte[] result = Arrays.copyOf(bytes, at + added.length + rest);
    System.arraycopy(added, 0, result, at, added.length);
    System.arraycopy(bytes, bytes.length - rest, result, at + added.length, rest);
    return result;
  }
}
