package dev.thaw.codec.framing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.codec.format.FramedBody;
import dev.thaw.codec.format.UnreadHeader;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;

/** The headers in which serializers describe the schema of a key, or of a value. */
public final class SchemaHeaders {
  private final String confluentId;
  private final String contentId;
  private final Set<String> apicurioIds;
  private final Set<String> apicurioHints;

  /** {@code side} is {@code key} or {@code value}. */
  public SchemaHeaders(String side) {
    ApicurioFraming apicurio = new ApicurioFraming(side);
    String start = "apicurio." + side;
    confluentId = new ConfluentFraming(side).header;
    contentId = apicurio.contentId;
    apicurioIds =
        Set.of(
            apicurio.globalId,
            apicurio.contentId,
            apicurio.artifactId,
            start + ".groupId",
            start + ".version",
            start + ".contentHash");
    apicurioHints = Set.of(apicurio.encoding, apicurio.message, start + ".msgType");
  }

  /** Leaves the header unread, since reading loses the bytes of a name that is not UTF-8. */
  public static String nameOf(Header header) {
    ByteBuffer unread = UnreadHeader.key(header);
    return unread == null ? header.key() : UTF_8.decode(unread.duplicate()).toString();
  }

  /** Returns those that a deserializer reads: the last of each name, in one framing. */
  public List<Header> in(List<Header> headers) {
    List<Header> apicurio = new ArrayList<>();
    Set<String> seen = new HashSet<>();
    for (int i = headers.size() - 1; i >= 0; i--) {
      String name = nameOf(headers.get(i));
      if (name.equals(confluentId) && seen.add(name) && headers.get(i).value() != null) {
        return List.of(headers.get(i));
      } else if ((apicurioIds.contains(name) || apicurioHints.contains(name)) && seen.add(name)) {
        apicurio.add(headers.get(i));
      }
    }
    return apicurio;
  }

  /** Whether a header of this name says which schema it is, as opposed to how to use it. */
  public boolean isId(String name) {
    return name.equals(confluentId) || apicurioIds.contains(name);
  }

  /** Makes the header for one of Confluent's ids, which Apicurio calls a content id. */
  public Header withId(FramedBody.Style style, int id) {
    return style == FramedBody.Style.APICURIO
        ? new RecordHeader(contentId, ByteBuffer.allocate(Long.BYTES).putLong(id).array())
        : new RecordHeader(confluentId, SchemaPrefixes.confluent(id));
  }
}
