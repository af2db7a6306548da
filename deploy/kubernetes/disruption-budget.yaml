apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: localmass
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: localmass}
