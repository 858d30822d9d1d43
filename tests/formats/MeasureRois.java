import ij.IJ;
import ij.ImagePlus;
import ij.gui.Roi;
import ij.io.RoiDecoder;
import java.util.Collections;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Given an image and a ROI set, and so on in pairs, prints each ROI's name and the pixels that ImageJ measures. */
public class MeasureRois {
    public static void main(String[] paths) throws Exception {
        for (int at = 0; at < paths.length; at += 2) {
            ImagePlus image = IJ.openImage(paths[at]);
            try (ZipFile set = new ZipFile(paths[at + 1])) {
                for (ZipEntry entry : Collections.list(set.entries())) {
                    Roi roi = new RoiDecoder(set.getInputStream(entry).readAllBytes(), entry.getName()).getRoi();
                    image.setRoi(roi);
                    System.out.println(roi.getName() + "\t" + image.getStatistics().pixelCount);
                }
            }
        }
        System.exit(0);
    }
}
