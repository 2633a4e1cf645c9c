package dev.thaw.codec.value;

import com.fasterxml.jackson.core.io.NumberInput;

/** A JSON number as written, so that a decimal column gets its exact digits. */
public record JsonNumber(String text) {
  public double toDouble() {
    return NumberInput.parseDouble(text, true);
  }
}
