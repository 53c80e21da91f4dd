import java.util.ArrayList;
import java.util.Random;

/** As leaky.c, in Java. Usage: java Leaky SETTING BYTES SEED */
public final class Leaky {
  static volatile byte[] garbage;

  public static void main(String[] words) throws InterruptedException {
    final double rate = Double.parseDouble(words[1]);
    final Random random = new Random(Long.parseLong(words[2]));
    final byte[][] working = new byte[2000 + random.nextInt(6000)][500];
    final byte[][] cache = new byte[3000 + random.nextInt(3000)][];
    final int batchSize = 2000 + random.nextInt(3000);
    final ArrayList<byte[]> batch = new ArrayList<>();
    final ArrayList<byte[]> kept = new ArrayList<>();
    for (final long start = System.nanoTime(); ; Thread.sleep(10)) {
      for (int step = 0; step < 20; ++step) {
        garbage = new byte[10_000];
        working[random.nextInt(working.length)] = new byte[16 + random.nextInt(1000)];
        if (words[0].equals("cache")) cache[random.nextInt(cache.length)] = new byte[16 + random.nextInt(4000)];
        if (words[0].equals("sawtooth")) batch.add(new byte[8000]);
      }
      if (batch.size() >= batchSize) batch.clear();
      while (1000.0 * kept.size() < rate * (System.nanoTime() - start) / 1e9) kept.add(new byte[1000]);
    }
  }
}
