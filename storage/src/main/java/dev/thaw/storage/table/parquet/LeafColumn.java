package dev.thaw.storage.table.parquet;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.TimeUnit;
import org.apache.parquet.format.Type;

/**
 * A primitive column of a file's schema.
 *
 * @param index its place among a row group's columns
 * @param elementLevel the definition level from which a list has an element in this slot
 * @param ticksPerMilli the unit, if it is a timestamp: a file may have another than its table
 */
record LeafColumn(
    int index,
    Type type,
    int maxDefinition,
    int maxRepetition,
    int elementLevel,
    Meaning meaning,
    long ticksPerMilli) {

  /** What the file says that its numbers are. */
  enum Meaning {
    SIGNED,
    UNSIGNED,
    TIMESTAMP,
    OTHER
  }

  /** Returns the leaves that have a field id. The footer lists the schema depth first. */
  static Map<Integer, LeafColumn> byFieldId(List<SchemaElement> schema) {
    record Group(int childrenLeft, int definition, int repetition, int elementLevel) {}
    Map<Integer, LeafColumn> leaves = new HashMap<>();
    Deque<Group> open = new ArrayDeque<>();
    open.push(new Group(schema.get(0).getNum_children(), 0, 0, 0));
    int index = 0;
    for (SchemaElement element : schema.subList(1, schema.size())) {
      Group parent = open.pop();
      if (parent.childrenLeft > 1) {
        open.push(
            new Group(
                parent.childrenLeft - 1,
                parent.definition,
                parent.repetition,
                parent.elementLevel));
      }
      boolean repeated = element.getRepetition_type() == FieldRepetitionType.REPEATED;
      int definition =
          parent.definition
              + (element.getRepetition_type() == FieldRepetitionType.REQUIRED ? 0 : 1);
      int repetition = parent.repetition + (repeated ? 1 : 0);
      int elementLevel = repeated ? definition : parent.elementLevel;
      if (element.getNum_children() > 0) {
        open.push(new Group(element.getNum_children(), definition, repetition, elementLevel));
      } else if (element.isSetType()) {
        LeafColumn leaf =
            new LeafColumn(
                index++,
                element.getType(),
                definition,
                repetition,
                elementLevel,
                meaning(element),
                ticksPerMilli(element));
        if (element.isSetField_id()) {
          leaves.put(element.getField_id(), leaf);
        }
      }
    }
    return leaves;
  }

  boolean isBinary() {
    return type == Type.BYTE_ARRAY;
  }

  boolean isWholeNumber() {
    return width() > 0 && (meaning == Meaning.SIGNED || meaning == Meaning.UNSIGNED);
  }

  /** The bytes of one plain value, or 0 if this is not an integer column. */
  int width() {
    return switch (type) {
      case INT32 -> Integer.BYTES;
      case INT64 -> Long.BYTES;
      default -> 0;
    };
  }

  /** Older writers set only the converted type, and newer ones only the logical type or both. */
  private static Meaning meaning(SchemaElement element) {
    LogicalType logical = element.getLogicalType();
    if (logical != null && logical.isSetINTEGER()) {
      return logical.getINTEGER().isIsSigned() ? Meaning.SIGNED : Meaning.UNSIGNED;
    }
    if (logical != null) {
      return logical.isSetTIMESTAMP() ? Meaning.TIMESTAMP : Meaning.OTHER;
    }
    if (!element.isSetConverted_type()) {
      return Meaning.SIGNED;
    }
    return switch (element.getConverted_type()) {
      case INT_8, INT_16, INT_32, INT_64 -> Meaning.SIGNED;
      case UINT_8, UINT_16, UINT_32, UINT_64 -> Meaning.UNSIGNED;
      case TIMESTAMP_MILLIS, TIMESTAMP_MICROS -> Meaning.TIMESTAMP;
      default -> Meaning.OTHER;
    };
  }

  private static long ticksPerMilli(SchemaElement element) {
    if (element.isSetLogicalType() && element.getLogicalType().isSetTIMESTAMP()) {
      TimeUnit unit = element.getLogicalType().getTIMESTAMP().getUnit();
      return unit.isSetNANOS() ? 1_000_000 : unit.isSetMICROS() ? 1000 : 1;
    }
    return element.getConverted_type() == ConvertedType.TIMESTAMP_MICROS ? 1000 : 1;
  }
}
