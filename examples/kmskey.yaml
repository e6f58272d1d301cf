# A key that rotates each year. Other objects name it in kmsKeyID. It stays in AWS when this object is deleted.
apiVersion: service-operator.aws/v1alpha1
kind: KMSKey
metadata:
  name: records
spec:
  description: Customer records
