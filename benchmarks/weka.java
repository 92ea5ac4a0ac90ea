// WEKA's side of weka.py. It prints the formulas scored in a CPU second, a line for each learner.
// Arguments: TABLE SPLIT WRONG_BET_COST MISS_COST LEARNER=FORMULAS...
// A row of TABLE is the label, the seven features, and the value of each learner's formulas.

import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import weka.classifiers.Classifier;
import weka.classifiers.CostMatrix;
import weka.classifiers.meta.MetaCost;
import weka.core.Attribute;
import weka.core.FastVector;
import weka.core.Instance;
import weka.core.Instances;

class WekaFitness {
    static final int FEATURES = 7;

    public static void main(String[] args) throws Exception {
        double[][] table = Files.lines(Path.of(args[0]))
            .map(line -> Arrays.stream(line.split(" ")).mapToDouble(Double::parseDouble).toArray())
            .toArray(double[][]::new);
        int split = Integer.parseInt(args[1]);
        CostMatrix costs = CostMatrix.parseMatlab("[0 " + args[2] + "; " + args[3] + " 0]");
        int first = 0;
        for (String job : Arrays.copyOfRange(args, 4, args.length)) {
            String learner = "weka.classifiers." + job.split("=")[0];
            int formulas = Integer.parseInt(job.split("=")[1]);
            long best = Long.MAX_VALUE;
            for (int pass = 0; pass < 2; pass++) { // the first warms the JVM up
                long began = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
                for (int formula = 0; formula < formulas; formula++) {
                    predict(learner, costs, withFormula(table, first + formula), split);
                }
                long ended = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
                best = Math.min(best, ended - began);
            }
            System.out.println(formulas * 1e9 / best);
            first += formulas;
        }
    }

    static Instances withFormula(double[][] table, int formula) {
        FastVector labels = new FastVector(), attributes = new FastVector();
        labels.addElement("other");
        labels.addElement("home");
        attributes.addElement(new Attribute("label", labels));
        for (int column = 0; column <= FEATURES; column++) {
            attributes.addElement(new Attribute("x" + column));
        }
        Instances matches = new Instances("matches", attributes, table.length);
        matches.setClassIndex(0);
        for (double[] row : table) {
            double[] values = Arrays.copyOf(row, FEATURES + 2);
            values[FEATURES + 1] = row[FEATURES + 1 + formula];
            matches.add(new Instance(1, values));
        }
        return matches;
    }

    static void predict(String learner, CostMatrix costs, Instances matches, int split)
            throws Exception {
        MetaCost model = new MetaCost();
        model.setClassifier(Classifier.forName(learner, null));
        model.setCostMatrix(costs);
        model.buildClassifier(new Instances(matches, 0, split));
        for (int row = split; row < matches.numInstances(); row++) {
            model.distributionForInstance(matches.instance(row));
        }
    }
}
