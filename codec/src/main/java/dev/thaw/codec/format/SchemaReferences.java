package dev.thaw.codec.format;

import dev.thaw.codec.value.BadRecordException;
import java.io.IOException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Collects what one schema refers to, at any depth: each name once, and within bounds. */
public final class SchemaReferences {
  private static final int MAX_COUNT = 200;
  private static final int MAX_CHARS = 4 << 20;

  /** Fetches one reference's text, if it exists, and adds that text's own references. */
  public interface Loader {
    Optional<String> load() throws IOException;
  }

  private final String owner;
  private final Set<String> seen = new HashSet<>();
  private final Map<String, String> texts = new LinkedHashMap<>();

  /** {@code owner} names the schema in messages. */
  public SchemaReferences(String owner) {
    this.owner = owner;
  }

  /** Throws {@link BadRecordException} beyond the bounds. */
  public void add(String name, Loader loader) throws IOException {
    if (!seen.add(name)) {
      return;
    }
    if (seen.size() > MAX_COUNT
        || texts.values().stream().mapToInt(String::length).sum() > MAX_CHARS) {
      throw new BadRecordException(
          "the references of schema %s are too many or too large".formatted(owner));
    }
    loader.load().ifPresent(text -> texts.put(name, text));
  }

  /** Returns the error for a reference that the registry itself reports as missing. */
  public BadRecordException missing() {
    return new BadRecordException("the registry lacks a reference of schema " + owner);
  }

  /** Returns each text by its name, after the texts that it refers to. */
  public Map<String, String> texts() {
    return texts;
  }
}
