"""The labelling methods of Eickhoff and Lavrenko, section 5.2, and their SVM baseline."""
