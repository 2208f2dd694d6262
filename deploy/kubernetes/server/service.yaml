apiVersion: v1
kind: Service
metadata:
  name: nsnt
spec:
  ports:
    - {name: grpc, port: 50051}
    - {name: http, port: 8080}
