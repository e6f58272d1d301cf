# Every shape that a Go type can take.
apiVersion: service-operator.aws/v1alpha1
kind: ModelDefinition
metadata:
  name: shapes
spec:
  kind: Shape
  description: "Text that could end a comment */ or start a marker:\n+genclient:nonNamespaced"
  fields:
    count: {type: integer, default: 3}
    deepCopy: {type: string}
    spec: {fields: {list: {type: number}}}
    free: {type: object}
    anything: {items: {type: any}}
    hosts: {type: stringList}
    none: {items: {type: string}, default: [a]}
    grid: {items: {items: {type: integer}}}
    groups: {values: {items: {fields: {"on": {type: boolean}}}}}
    byName: {values: {fields: {labels: {values: {type: string}}}}}
  template: |
    Resources:
      Shape:
        Type: Custom::Shape
        Properties:
          ServiceToken: example
          Spec: !CEL properties
