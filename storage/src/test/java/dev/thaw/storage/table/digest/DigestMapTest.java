package dev.thaw.storage.table.digest;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class DigestMapTest {
  private final Digester digester = new Digester();

  @Test
  void agreesWithAHashMapOnTheHeapAndOnDisk() {
    Random random = new Random(1);
    Map<Digest, Long> expected = new HashMap<>();
    Map<Digest, Long> found = new HashMap<>();
    try (DigestMap map = new DigestMap(2)) {
      for (int i = 1; i < 200_000; i++) {
        Digest key = digester.add(random.nextInt(1 + i / 8)).finish();
        if (random.nextInt(3) > 0) {
          long slot = map.add(key);
          map.set(slot, 1, map.get(slot, 1) + i);
          expected.merge(key, (long) i, Long::sum);
        } else if (expected.remove(key) != null) {
          map.remove(map.find(key));
        } else {
          assertThat(map.find(key)).isEqualTo(DigestMap.ABSENT);
        }
      }
      map.reserve(3_000_000);
      map.forEachSlot(slot -> found.put(map.key(slot), map.get(slot, 1)));
      assertThat(map.size()).isEqualTo(expected.size()).isGreaterThan(10_000);
    }
    assertThat(found).isEqualTo(expected);
  }

  @Test
  void valuesDoNotRunTogether() {
    assertThat(digester.add("ab").add("c").finish())
        .isNotEqualTo(digester.add("a").add("bc").finish())
        .isEqualTo(Digest.of(digester.add("ab").add("c").finish().bytes()));
  }
}
