package dev.thaw.codec.select;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.codec.decode.avro.AvroReader;
import dev.thaw.codec.form.node.ByteBuilder;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.WriterSchema;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Copies the bytes of the selected Avro fields, which makes a value of the {@link AvroSubset}. */
public final class AvroPruner implements ValuePruner {
  /** Reads one value, and writes what stays of it. */
  private interface Copier {
    void copy(AvroCursor in, ByteBuilder out) throws IOException;
  }

  /** Reads one item of an array or a map, and returns whether it wrote it. */
  private interface ItemCopier {
    boolean copy(AvroCursor in, ByteBuilder out) throws IOException;
  }

  private final Copier root;
  private final WriterSchema subset;

  private AvroPruner(Schema schema, FieldTree selected) {
    root = copier(schema, selected);
    subset = new WriterSchema(PayloadFormat.AVRO, AvroSubset.of(schema, selected), Map.of());
  }

  public static ValuePruner of(WriterSchema writer, FieldTree selected) {
    Schema schema = AvroReader.parse(writer);
    return AvroSubset.isKept(schema, selected)
        ? new AvroPruner(schema, selected)
        : (body, out) -> {
          throw ValuePruner.noFields();
        };
  }

  @Override
  public void prune(ByteBuffer body, ByteBuilder out) {
    try {
      root.copy(new AvroCursor(body), out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public Optional<WriterSchema> newSchema() {
    return Optional.of(subset);
  }

  /** A recursive type ends here too, because each record uses up a step. */
  private static Copier copier(Schema schema, @Nullable FieldTree selected) {
    if (selected == null || !AvroSubset.isKept(schema, selected)) {
      return (in, out) -> in.skip(schema);
    } else if (selected.isWhole()) {
      return (in, out) -> in.copy(schema, out);
    }
    return switch (schema.getType()) {
      case RECORD -> record(schema, selected);
      case ARRAY -> array(copier(schema.getElementType(), selected));
      case MAP -> map(schema.getValueType(), selected);
      default -> union(schema, AvroUnionSubset.of(schema, selected));
    };
  }

  private static Copier record(Schema schema, FieldTree selected) {
    List<Copier> fields =
        schema.getFields().stream()
            .map(field -> copier(field.schema(), selected.field(field.name())))
            .toList();
    return (in, out) -> {
      for (Copier field : fields) {
        field.copy(in, out);
      }
    };
  }

  private static Copier array(Copier element) {
    return items(
        (in, out) -> {
          element.copy(in, out);
          return true;
        });
  }

  private static Copier map(Schema values, FieldTree selected) {
    Set<String> keys = selected.entries().keySet();
    Copier value = copier(values, selected.ofEachEntry());
    return items(
        (in, out) -> {
          String key = in.decoder.readString();
          if (!keys.contains(key)) {
            in.skip(values);
            return false;
          }
          byte[] bytes = key.getBytes(UTF_8);
          out.putVarint(zigzag(bytes.length));
          out.put(bytes);
          value.copy(in, out);
          return true;
        });
  }

  /** Writes one block, because the writer's blocks would tell how large the dropped fields are. */
  private static Copier items(ItemCopier item) {
    return (in, out) -> {
      int countAt = out.openVarint();
      int count = 0;
      for (long left = in.block(); left > 0; left = in.next(left)) {
        count += item.copy(in, out) ? 1 : 0;
      }
      if (count > 0) {
        out.closeVarint(countAt, zigzag(count));
        out.put(0);
      }
    };
  }

  private static Copier union(Schema schema, AvroUnionSubset subset) {
    List<Copier> branches = schema.getTypes().stream().map(it -> branch(it, subset)).toList();
    return (in, out) -> branches.get(in.decoder.readIndex()).copy(in, out);
  }

  private static Copier branch(Schema branch, AvroUnionSubset subset) {
    int kept = subset.indexOf(branch);
    int index = kept >= 0 ? kept : subset.indexOf(Schema.create(Schema.Type.NULL));
    Copier value = copier(branch, kept >= 0 ? subset.branches().get(kept).selected() : null);
    return (in, out) -> {
      out.putVarint(zigzag(index));
      value.copy(in, out);
    };
  }

  private static long zigzag(int count) {
    return 2L * count;
  }
}
