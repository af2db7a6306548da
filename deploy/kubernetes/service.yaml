# Headless, so that DNS gives every replica and clients balance call by call:
# dns:///localmass.localmass.svc.cluster.local:50051
apiVersion: v1
kind: Service
metadata:
  name: localmass
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: localmass}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: grpc}
    - {name: metrics, port: 9090, targetPort: metrics}
