# Has the AWS Load Balancer Controller register the pods. Its webhook refuses this until the LoadBalancer is Ready.
apiVersion: elbv2.k8s.aws/v1beta1
kind: TargetGroupBinding
metadata:
  name: shop
spec:
  targetGroupName: example-shop
  targetType: ip
  serviceRef: {name: shop, port: 80}
