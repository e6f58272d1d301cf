# The chart's defaults. The tag is given because its default moves with each release.
operator: {clusterName: prod}
image: {tag: v1}
