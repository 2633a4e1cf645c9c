package dev.thaw.codec.framing;

/**
 * Which of Apicurio's two ids a prefix has. The bytes do not say, and most numbers are both, for
 * different schemas.
 */
public enum ApicurioIds {
  GLOBAL,
  CONTENT,
  /** Eight bytes are a global id and four a content id, as versions 2 and 3 write by default. */
  BY_SIZE
}
